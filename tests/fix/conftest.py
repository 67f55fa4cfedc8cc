from tests.hook.conftest import pre_commit, repository

__all__ = ["pre_commit", "repository"]
