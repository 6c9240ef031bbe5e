from gtd_hooks.cli.main import gtd

gtd()
