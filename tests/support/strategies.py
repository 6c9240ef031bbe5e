from hypothesis import strategies as st


def joined(pieces, least=0, most=10, between=""):
    """Text, or bytes, made of these pieces."""
    return st.lists(st.sampled_from(pieces), min_size=least, max_size=most).map(between.join)
