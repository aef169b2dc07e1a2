"""Group work is filed under one member, graded and marked there, and shared with the others."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from course_lib.language import _

from .participants import Participant
from .standings import Standing, Student
from .submissions import Submission

Key = tuple[str, str]  # a student and an assignment


@dataclass
class Group:
    name: str
    members: list[Student] = field(default_factory=list)
    owner: str = ""  # under whom the work is filed; empty if there is none, or no one piece
    rivals: list[str] = field(default_factory=list)  # members who handed in different work

    def keep_one_piece_of_work(
        self,
        assignment: str,
        submissions: dict[Key, Submission],
        chosen: Collection[Key],
        graded: Collection[Key],
        left_over: Collection[Key],
    ) -> None:
        """Takes the other members' out of `submissions`, unless a person has to choose.

        Work that is `left_over` from a member's earlier group gives way to this group's own.
        """
        keys = [(m.id, assignment) for m in self.members if (m.id, assignment) in submissions]
        own = [key for key in keys if key not in left_over]
        candidates = [key for key in keys if key in chosen] or own or keys
        if len(candidates) > 1 and len({_contents(submissions[key]) for key in candidates}) > 1:
            self.rivals = [student for student, _assignment in candidates]
        elif candidates:
            # Of equal copies, the one that may have marks stays; or else the first handed in.
            kept = min(
                candidates,
                key=lambda key: (key not in graded, submissions[key].time or datetime.max, key),
            )
            self.owner = kept[0]
            for key in keys:
                if key != kept:
                    del submissions[key]


def groups_of(
    participants: Mapping[Key, Participant], students: Mapping[str, Student]
) -> dict[Key, Group]:
    """The group of each student who has groupmates."""
    by_name: dict[tuple[str, str], Group] = {}
    groups = {}
    for (student, assignment), participant in sorted(participants.items()):
        if participant.group and student in students:
            name = participant.group
            group = by_name.setdefault((assignment, name.casefold()), Group(name))
            group.members.append(students[student])
            groups[student, assignment] = group
    return {key: group for key, group in groups.items() if len(group.members) > 1}


def groupmates_ever(participants: Mapping[Key, Participant]) -> dict[Key, set[Key]]:
    """For each student, all who are in a group with them, or once were."""
    members = defaultdict(set)
    for (student, assignment), participant in participants.items():
        for name in participant.all_groups:
            members[assignment, name].add((student, assignment))
    groupmates: dict[Key, set[Key]] = defaultdict(set)
    for keys in members.values():
        for key in keys:
            groupmates[key] |= keys - {key}
    return groupmates


def explain_group(standing: Standing, group: Group) -> None:
    if group.rivals:
        standing.status = "review"
        standing.reasons.append(
            f"In the group {group.name}, {' and '.join(group.rivals)} handed in different work. "
            f"Choose with `regkit attempts {standing.assignment} {group.rivals[0]}`."
        )
    elif group.owner:
        members = ", ".join(member.name or member.id for member in group.members)
        standing.notices.append(_("This is the work of your group: {members}.", members=members))


def _contents(submission: Submission) -> frozenset[bytes | str]:
    """Whatever the files are called."""
    files = submission.files().values()
    return frozenset(data if isinstance(data, bytes) else str(data) for data in files)
