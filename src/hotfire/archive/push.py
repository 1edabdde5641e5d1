"""Copying a run to an archive: its video, then its files, and last its entry."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hotfire.archive.archives import (
    Archive,
    as_it_stands,
    begin,
    check_same,
    described,
    identity_in,
    is_discarded,
    lost_files,
    read_entry,
    write_entry,
)
from hotfire.archive.files import (
    DESCRIPTION,
    DISCARDED,
    Outcome,
    can_change,
    differing,
    failures,
    in_order,
    run_files,
    to_take,
)
from hotfire.archive.folder import parts_of
from hotfire.archive.footage import push_footage
from hotfire.archive.pace import Pace
from hotfire.archive.parcel import ATTEMPTS, OvertakenError, Parcel
from hotfire.archive.updates import as_update, send, settle
from hotfire.campaign.cache import packed
from hotfire.runs import sealing, store
from hotfire.runs.archive_entry import FORMAT, RUNS, Entry, File, identity_of, is_name
from hotfire.runs.catalog import summarize
from hotfire.runs.run import Run
from hotfire.runs.store import RunError


def push_run(run: Path, archive: Archive, video: Path | None = None, check: bool = False) -> Outcome:
    """Safe to repeat. `check` reads both copies whole, and sends again what is damaged in the archive."""
    run = run.resolve() if run.name in ("", "..") else run.absolute()
    manifest = store.read_manifest(run)
    if not is_name(run.name):
        raise RunError("its name is not one that an archive can hold")
    with failures():
        if store.is_live(run):
            return Outcome("skipped: it is being recorded")
        begin(archive)
        with archive.turn():
            if is_discarded(archive, run.name, identity_of(manifest)):
                return Outcome(DISCARDED)
            for _ in range(ATTEMPTS - 1):
                with suppress(OvertakenError):
                    return _Push(run, manifest, archive, check).go(video)
            return _Push(run, manifest, archive, check).go(video)


class _Push:
    def __init__(self, run: Path, manifest: store.Manifest, archive: Archive, check: bool) -> None:
        self._run, self._manifest, self._archive, self._check = run, manifest, archive, check
        self._pace, self._folder = archive.pace, f"{RUNS}/{run.name}"
        self._outcome = Outcome("up to date")

    def go(self, video: Path | None) -> Outcome:
        archive, identity = self._archive, identity_of(self._manifest)
        stored = read_entry(archive, self._run.name)
        owner = stored.identity if stored else identity_in(archive, self._folder)
        check_same(archive, owner, identity)
        if stored:
            entry, parcels = self._plan_update(as_it_stands(archive, stored))
        else:
            entry, parcels = self._plan_first(is_begun=owner is not None)
        self._pace.expect(sum(parcel.file.size for parcel in parcels.values()))
        if video:
            entry = push_footage(Run(self._run), video, archive, entry, self._check, self._outcome)
        send(archive, self._folder, parcels, identity)
        if entry != stored:
            write_entry(archive, entry, over=stored)
        settle(archive, entry)
        if parcels or entry != stored:
            self._outcome.verdict = "updated" if stored else "pushed"
        return self._outcome

    def _plan_first(self, is_begun: bool) -> tuple[Entry, dict[str, Parcel]]:
        problems = self._examine()
        if problems:
            self._outcome.warnings.append(f"it is archived with its damage: {'; '.join(problems)}")
        files = run_files(self._run, self._manifest, self._pace, {})
        if is_begun and not problems:
            files |= {name: as_update(files[name]) for name in self._changed_since_begun(files)}
        # Whoever makes run.json has the name.
        names = in_order(files) if is_begun else ["run.json", *in_order(files.keys() - {"run.json"})]
        parcels = {name: self._parcel(name, files[name], replaces=False) for name in names}
        entry = Entry(
            format=FORMAT,
            identity=identity_of(self._manifest),
            summary=summarize(self._run),
            files=files,
            problems=problems,
            figures=_figures(self._run, self._pace),
        )
        return entry, parcels

    def _changed_since_begun(self, files: dict[str, File]) -> list[str]:
        return [
            name
            for name in files.keys() & self._archive.sizes(self._folder).keys()
            if can_change(name, self._manifest)
            and not self._archive.holds(f"{self._folder}/{name}", self._parcel(name, files[name], False))
        ]

    def _plan_update(self, old: Entry) -> tuple[Entry, dict[str, Parcel]]:
        files = run_files(self._run, self._manifest, self._pace, {} if self._check else old.files)
        lost = lost_files(self._archive, self._folder, old.files, self._check)
        for name in lost - files.keys():
            self._outcome.errors.append(f"the archive has lost {name}, and so has this copy")
        if not (lost or differing(files, old.files) or self._check):
            return old, {}
        problems = self._examine()
        files = run_files(self._run, self._manifest, self._pace, files)
        taken, unlike = (
            (lost & files.keys()) | self._changes(files, old, problems),
            differing(files, old.files),
        )
        if left := [name for name in unlike if name not in taken]:
            self._outcome.warnings.append(f"the archive has a later {left[0]}; a pull fetches it")
        entry = replace(old, files=old.files | {name: as_update(files[name]) for name in taken & {*unlike}})
        parcels = {name: self._parcel(name, entry.files[name], replaces=True) for name in in_order(taken)}
        return self._described(entry, differing(entry.files, files), problems), parcels

    def _changes(self, files: dict[str, File], old: Entry, problems: tuple[str, ...]) -> set[str]:
        worse = [problem for problem in problems if problem not in old.problems]
        if worse and differing(files, old.files):
            raise RunError(
                f"it is damaged here, so the archived copy is left as it is: {worse[0]}. "
                "`hotfire archive pull --check` mends it"
            )
        return set(to_take(files, old.files, self._manifest, mends=bool(old.problems) and not problems))

    def _described(self, entry: Entry, unlike: list[str], problems: tuple[str, ...]) -> Entry:
        """This copy speaks for the archive's only as far as their files are alike."""
        own, before = summarize(self._run), entry.summary.description
        entry = described(entry, before if DESCRIPTION in unlike else own.description, own.description)
        if before not in ("", text := entry.summary.description):
            self._outcome.warnings.append(f"its description there was {before!r}, which its entry keeps")
        if set(unlike) <= {DESCRIPTION}:
            entry = replace(entry, summary=own, problems=problems, figures=_figures(self._run, self._pace))
        size_bytes = sum(file.size for file in entry.files.values())
        return replace(entry, summary=replace(entry.summary, description=text, size_bytes=size_bytes))

    def _examine(self) -> tuple[str, ...]:
        """Its damage. What is only in the journal is sealed, so that no reader of the archive needs that."""
        with self._pace.anywhere():
            verdict = sealing.verify(self._run)
            if verdict.unsealed_bytes:
                try:
                    sealing.seal(self._run)
                except RunError as error:
                    self._outcome.warnings.append(f"its end is not sealed, and will read slowly: {error}")
                verdict = sealing.verify(self._run)
        return tuple(verdict.problems)

    def _parcel(self, name: str, file: File, replaces: bool) -> Parcel:
        return Parcel(file, partial(parts_of, self._run / name, self._pace), replaces)


def _figures(run: Path, pace: Pace) -> msgspec.Raw:
    with pace.anywhere():
        return msgspec.Raw(packed(run))
