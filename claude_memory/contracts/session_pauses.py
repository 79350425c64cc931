"""Results and handles for pausing one session."""

from claude_memory.contracts.operation import Operation
from claude_memory.contracts.pausing import PauseResult, ResumeResult


class SessionPauseResult(PauseResult):
    """The session that is paused, and since when."""

    session_id: str


class SessionResumeResult(ResumeResult):
    """The session that is captured again."""

    session_id: str


PAUSE_SESSION = Operation[SessionPauseResult]("session_pauses.pause")
RESUME_SESSION = Operation[SessionResumeResult]("session_pauses.resume")
