"""Python runs this after the `.pth` files. A coverage tool may count it, so it is one statement."""

exec(
    compile(__spec__.loader.get_data(__file__.rpartition("/")[0] + "/gtd_start.py"), "<gtd_start>", "exec"),  # type: ignore[union-attr]
    {"directory": __file__.rpartition("/")[0], "is_sitecustomize": True},
)
