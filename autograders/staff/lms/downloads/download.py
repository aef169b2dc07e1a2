"""What every source comes to: hand-ins, the people that it lists, and what belongs to nobody."""

from dataclasses import dataclass, field

from autograders.staff.gradebook.unplaced import Unplaced
from autograders.staff.lms.roster import Listed

from .entries import Entry

NOT_A_FILE = "it is a link or online text, and not a file; ask for the .ipynb file"


@dataclass
class HandIn:
    lms_id: str
    order: int = 0  # larger for a later one
    name: str = ""
    label: str = ""  # see `Origin`
    late: bool = False
    time: str = ""
    may_be_late: bool = False  # it has no time, though the rest of the class's work may have
    is_draft: bool = False
    student: str = ""  # the course's id, once the source or a worksheet has settled it
    authors: list[str] = field(default_factory=list)  # ids of the same kind, if the source says
    files: dict[str, Entry] = field(default_factory=dict)  # by the name the student gave

    def add(self, file: str, entry: Entry) -> None:
        while file in self.files:
            file = f"_{file}"
        self.files[file] = entry


@dataclass
class Download:
    lms: str
    hand_ins: dict[tuple[str, str], HandIn] = field(default_factory=dict)
    listed: list[Listed] = field(default_factory=list)
    unplaced: list[tuple[Entry, Unplaced]] = field(default_factory=list)

    def add(self, lms_id: str, when: str, file: str, entry: Entry) -> HandIn:
        """`when` tells one student's hand-ins apart, and sorts them."""
        hand_in = self.hand_ins.setdefault((lms_id, when), HandIn(lms_id))
        hand_in.add(file, entry)
        return hand_in

    def leave(self, entry: Entry, reason: str, lms_id: str = "") -> None:
        self.unplaced.append((entry, Unplaced(name=entry.name, reason=reason, lms_id=lms_id)))

    def by_owner(self) -> list[list[HandIn]]:
        """Each student's or group's, the first one first."""
        owners: dict[str, list[HandIn]] = {}
        for (lms_id, _when), hand_in in sorted(self.hand_ins.items(), key=lambda item: item[0]):
            owners.setdefault(lms_id, []).append(hand_in)
        return list(owners.values())
