"""Hold the outcome of one audit check."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Fault:
    file: str
    cause: str  # the rest of a sentence that starts with the file's name


@dataclass
class Check:
    name: str
    detail: str  # what holds if the check passes, or why it could not be made
    faults: list[Fault] = field(default_factory=list)
    skipped: bool = False

    @property
    def status(self) -> str:
        return "fail" if self.faults else "skip" if self.skipped else "ok"

    def require(self, holds: bool, file: object, cause: str) -> None:
        if not holds and (fault := Fault(str(file), cause)) not in self.faults:
            self.faults.append(fault)
