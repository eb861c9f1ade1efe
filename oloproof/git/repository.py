"""This module asks git the few things that are needed of it."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from oloproof_schema.errors import InputError, closest

ABSENT, SYMLINK, SUBMODULE = "000000", "120000", "160000"
_SETTINGS = ("core.fsmonitor=false", "core.splitIndex=false", "core.fileMode=false")
# A partial clone would otherwise fetch what it lacks, and a status would refresh the index.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
# Git sets these for a hook, relative to a folder and a repository that need not be ours.
_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_FULL_HISTORY = "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"


@dataclass(frozen=True)
class Entry:
    """What a commit or the index holds at a path."""

    mode: str
    object_id: str


@dataclass(frozen=True)
class Repository:
    top: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        top = cls(folder).ask("rev-parse", "--show-toplevel") if shutil.which("git") and folder.is_dir() else None
        return cls(Path(top).resolve()) if top else None

    @classmethod
    def needed_for_base(cls, folder: Path) -> "Repository":
        if not (repository := cls.around(folder)):
            raise InputError(
                "--base needs git, and a project that is in a git repository", "run `git init`, and commit"
            )
        return repository

    def _process(self, *arguments: str, index: Path | None = None) -> subprocess.Popen[bytes]:
        env = {name: value for name, value in os.environ.items() if name not in _FOR_HOOKS} | _OFFLINE
        return subprocess.Popen(
            ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments],
            cwd=self.top,
            env=env | ({"GIT_INDEX_FILE": str(index)} if index else {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def ask(self, *arguments: str, index: Path | None = None) -> str | None:
        """None when git says no."""
        process = self._process(*arguments, index=index)
        output = process.communicate()[0]
        return None if process.returncode else os.fsdecode(output).removesuffix("\n")

    def run(self, *arguments: str, index: Path | None = None, lines: list[str] | None = None) -> bytes:
        process = self._process(*arguments, index=index)
        output, complaint = process.communicate("".join(f"{line}\n" for line in lines or ()).encode())
        if process.returncode:
            message = complaint.decode(errors="replace").strip().rpartition("\n")[2]
            raise _lacks_files() if "promisor" in message else InputError(f"git {arguments[0]} failed: {message}")
        return output

    def commit(self, ref: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def files(self, commit: str | None = None) -> list[str]:
        """Those of a commit, or else all that git holds or would add."""
        listing = ("ls-tree", "-r", "--name-only", commit) if commit else ("ls-files", "-co", "--exclude-standard")
        return os.fsdecode(self.run(listing[0], "-z", *listing[1:])).split("\0")[:-1]

    def fork_point(self, ref: str) -> str:
        """Where HEAD left `ref`, so that what others have merged since is not taken for this branch's work."""
        commit = self.commit(ref)
        if commit and (shared := self.ask("merge-base", commit, "HEAD")):
            return shared
        if self.ask("rev-parse", "--is-shallow-repository") == "true":
            if commit:
                raise InputError(f"this clone is too shallow to show where the branch left `{ref}`", _FULL_HISTORY)
            raise InputError(f"`{ref}` is not in this shallow clone", f"{_FULL_HISTORY}; {self._ref_hint(ref)}")
        if not commit:
            raise InputError(f"`{ref}` is not a branch, tag or commit of this repository", self._ref_hint(ref))
        return commit

    def _ref_hint(self, ref: str) -> str:
        names = (self.ask("for-each-ref", "--format=%(refname:short)") or "").split()
        if match := f"origin/{ref}" if f"origin/{ref}" in names else closest(ref, names):
            return f"did you mean `{match}`?"
        if not self.commit("HEAD"):
            return "nothing is committed yet, so there is nothing to compare with"
        branch = ref.removeprefix("origin/")
        return f"a remote's branch comes with `git fetch origin {branch}:refs/remotes/origin/{branch}`"

    def differences(self, commit: str) -> tuple[dict[str, Entry], dict[str, Entry]]:
        """What `commit` holds wherever the work tree differs from it, and all that the index holds."""
        with TemporaryDirectory() as scratch:
            # Files are compared through git's own filters, by refreshing a copy of the index.
            index, own = Path(scratch, "index"), self.top / (self.ask("rev-parse", "--git-path", "index") or "")
            if own.is_file():
                shutil.copy2(own, index)
            self.ask("update-index", "-q", "--unmerged", "--really-refresh", index=index)
            raw = self.run("diff-index", "-z", "--no-renames", "--ignore-submodules=untracked", commit, index=index)
            staged = self.run("ls-files", "-z", "--stage", index=index)
        fields = os.fsdecode(raw).split("\0")
        changed = {}
        for header, name in zip(fields[::2], fields[1::2], strict=False):
            mode, _, object_id, _, _ = header.removeprefix(":").split()
            changed[name] = Entry(mode, object_id)
        listed = (line.partition("\t") for line in os.fsdecode(staged).split("\0")[:-1])
        return changed, {name: Entry(*header.split()[:2]) for header, _, name in listed}

    def sizes(self, object_ids: list[str]) -> list[int]:
        answers = self.run("cat-file", "--batch-check=%(objectsize)", lines=object_ids).splitlines()
        if not all(map(bytes.isdigit, answers)):
            raise _lacks_files()
        return list(map(int, answers))

    def extract(self, targets: dict[Path, str]) -> None:
        """Writes blobs as they are stored: no filter runs, and `export-ignore` hides none."""
        with self._process("cat-file", "--batch") as process:
            assert process.stdin and process.stdout
            for path, object_id in targets.items():
                process.stdin.write(f"{object_id}\n".encode())
                process.stdin.flush()
                left = int(process.stdout.readline().split()[2])
                with path.open("wb") as file:
                    while left and (block := process.stdout.read(min(left, 1 << 20))):
                        left -= file.write(block)
                process.stdout.read(1)

    def lfs_object(self, digest: str) -> Path:
        folder = self.top / (self.ask("rev-parse", "--git-common-dir") or ".git")
        return folder / (self.ask("config", "lfs.storage") or "lfs") / "objects" / digest[:2] / digest[2:4] / digest


def _lacks_files() -> InputError:
    hint = "fetch them with `git diff BASE > /dev/null`, or clone without --filter"
    return InputError("this partial clone lacks some files of the base", hint)
