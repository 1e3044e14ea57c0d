import subprocess

import pytest


class Git:
    """A new repository."""

    def __init__(self, folder):
        self.folder = folder
        self.run("init", "--initial-branch", "main")

    def run(self, *args):
        command = ["git", "-c", "user.name=CI", "-c", "user.email=ci@example.org", *args]
        return subprocess.check_output(command, cwd=self.folder, text=True).split()

    def commits(self, count):
        """Makes so many, and returns all hashes, oldest first."""
        for number in range(count):
            self.run("commit", "--allow-empty", "-m", f"Change {number}")
        return self.run("rev-list", "--reverse", "HEAD")


@pytest.fixture
def git(tmp_path):
    return Git(tmp_path)
