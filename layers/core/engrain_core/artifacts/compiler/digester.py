"""The compiler's first stage: what has changed in stale sessions becomes evidence."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from engrain_core.artifacts.compiler.digest import TopicEvidence, digest_piece
from engrain_core.artifacts.compiler.piece_evidence import PieceEvidence
from engrain_core.artifacts.compiler.runs import CompileReport
from engrain_core.artifacts.compiler.store import EvidenceStore, Session, cuts_of, fits_one_digest
from engrain_core.events.scopes import scope_of, session_path
from engrain_core.events.sessions.piece_reader import PieceReader, PieceReading
from engrain_core.events.stale import StaleSessions, mark_stale
from engrain_core.events.store import EventStore
from engrain_core.foundation.clock import Clock
from engrain_core.foundation.errors import UnavailableError
from engrain_core.foundation.scope import Scope
from engrain_core.runtime.jobs.backlog import clear
from engrain_core.runtime.jobs.set_aside import resolve, set_aside, without_needless
from engrain_core.storage.table import Delete, Item, Put, Table

STAGE = "compile"

# Gets sessions as they are compiled, at least once. One that is gone or set aside has no events.
Reader = Callable[[Sequence[PieceReading]], None]


class Digester:
    def __init__(
        self, table: Table, events: EventStore, clock: Clock, readers: Sequence[Reader]
    ) -> None:
        self._table = table
        self._clock = clock
        self._readers = readers
        self._pieces = PieceReader(table, events, cuts_of, mark_stale)
        self._evidence = EvidenceStore(table)
        self._piece_evidence = PieceEvidence(table, self._pieces)

    def digest(self, sessions: Sequence[list[Item]], report: CompileReport) -> Iterator[None]:
        """Given each session's entries of the backlog. Yields wherever it may be stopped."""
        whole: list[tuple[PieceReading, Session]] = []
        done: list[Item] = []
        for entries in sessions:
            while entries:
                scope = scope_of(entries[0])
                try:
                    reading = self._pieces.read(scope, entries)
                    said = [digest_piece(piece) for piece in reading.pieces]
                    report.events_read += sum(len(piece.own) for piece in reading.pieces)
                    if reading.is_whole and fits_one_digest(said[0]):
                        anew = any(StaleSessions.of(e).since is not None for e in entries)
                        session = Session.read_whole(scope, said[0], reading.pieces[0], anew=anew)
                        whole.append((reading, session))
                        done += entries
                        break
                    self._keep_pieces(replace(reading, is_whole=False), said, _resolved(scope))
                except UnavailableError:
                    raise
                except Exception as error:
                    # Its old evidence goes too, since that may rest on events that were erased.
                    note = set_aside(scope, STAGE, session_path(scope), error, self._clock())
                    reading = PieceReading.of_nothing(scope)
                    self._keep_pieces(reading, [{}], note)
                    report.set_aside += 1
                entries = self._pieces.clear_done(reading, entries)
                yield
        if whole:
            self._keep_whole(whole)
            clear(self._table, done)
            yield

    def _keep_whole(self, read: Sequence[tuple[PieceReading, Session]]) -> None:
        """Most sessions are short, and many of those are written together."""
        sessions = [session for _, session in read]
        notes = without_needless(self._table, [_resolved(each.scope) for each in sessions])
        self._evidence.replace_sessions(sessions, notes)
        for reader in self._readers:
            reader([reading for reading, _ in read])

    def _keep_pieces(
        self, reading: PieceReading, said: Sequence[Mapping[str, TopicEvidence]], note: Put | Delete
    ) -> None:
        with self._pieces.replacing(reading):
            self._piece_evidence.replace(reading, said)
            for reader in self._readers:
                reader([reading])
            self._table.write(without_needless(self._table, [note]))


def _resolved(scope: Scope) -> Delete:
    return resolve(scope.organization, STAGE, session_path(scope))
