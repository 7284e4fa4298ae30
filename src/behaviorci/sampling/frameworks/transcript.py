"""What a model said and called, gathered while its messages or events are read."""

from dataclasses import dataclass, field
from typing import Any

from behaviorci.core.errors import BehaviorError
from behaviorci.sampling.frameworks.calls import ToolCall


class FailedResponseError(RuntimeError):
    """An error that the provider sent in place of an answer, and that its SDK did not raise."""


@dataclass
class _Utterance:
    turn: int
    pieces: list[str] = field(default_factory=list)


class Transcript:
    """A turn starts with each message of the user, and lasts through the tool calls to the reply."""

    def __init__(self) -> None:
        self.result: Any = None  # The final output, where a framework gives one apart from the messages.
        self.state: dict[Any, Any] = {}  # What a graph holds beside its messages.
        self.turns = 0
        self._calls: list[tuple[int, ToolCall]] = []
        self._messages: list[_Utterance] = []
        self._streaming: object = None
        self._by_index: dict[object, ToolCall] = {}

    @property
    def calls(self) -> list[ToolCall]:
        """They know their turn only if there was more than one."""
        for turn, call in self._calls if self.turns > 1 else ():
            call.turn = max(turn, 1)
        return [call for _, call in self._calls]

    @property
    def replies(self) -> list[Any]:
        """For each turn in which the model spoke, its last message."""
        last: dict[int, Any] = {message.turn: "".join(message.pieces) for message in self._messages}
        if self.result is not None:
            last[self.turns] = self.result
        return list(last.values()) or [""]

    @property
    def spoken(self) -> str:
        """All of the model's text, with what it said between tool calls."""
        return "\n".join("".join(message.pieces) for message in self._messages)

    def begin_turn(self) -> None:
        self.turns += 1

    def begin_message(self) -> None:
        self._messages.append(_Utterance(self.turns))
        self._streaming, self._by_index = None, {}

    def continue_message(self, identity: object) -> None:
        """For a chunk of a stream, which begins a message only if the chunk before it belonged to another."""
        if self._streaming != (identity, self.turns):
            self.begin_message()
            self._streaming = (identity, self.turns)

    def end_message(self) -> None:
        self._streaming = None

    def say(self, text: object) -> None:
        if isinstance(text, str) and text:
            if not self._messages:
                self.begin_message()
            self._messages[-1].pieces.append(text)

    def add_call(self, call: ToolCall, index: object = None) -> None:
        """In a stream, the call's arguments follow it in pieces that carry its `index`."""
        self._by_index[index] = call
        self._calls.append((self.turns, call))

    def extend_call(self, index: object, piece: str | None) -> None:
        if piece and index not in self._by_index:
            raise BehaviorError("steps() got arguments without their call. Pass the stream from its start.")
        if piece:
            self._by_index[index].streamed += piece
