"""The way of one model request: from the tape, from the requests sent ahead, or to the provider."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from behaviorci.core.clock import clock
from behaviorci.exchanges import at_import, scope
from behaviorci.exchanges.ahead import Order, Route
from behaviorci.exchanges.hosts import Endpoint, asks_to_write, endpoint_of
from behaviorci.exchanges.matching import ModelRequest
from behaviorci.exchanges.sample import SampleTraffic
from behaviorci.exchanges.sending import Sender, send_paced, send_unpaced
from behaviorci.exchanges.wire import Answer, Request

if TYPE_CHECKING:
    from behaviorci.exchanges.case import CaseTraffic


class ClientCall(Sender):
    """A request that the app has handed to its HTTP library."""

    @abstractmethod
    async def request(self) -> Request: ...

    @abstractmethod
    def respond(self, answer: Answer) -> Any:
        """The library's response for an answer that it did not fetch."""

    @abstractmethod
    def route(self) -> Route | None:
        """None if the client uses a proxy or settings that a request sent ahead would bypass."""

    @abstractmethod
    def timeout_error(self) -> Exception: ...


@dataclass(frozen=True)
class Relay:
    case: "CaseTraffic"
    sample: SampleTraffic | None
    endpoint: Endpoint

    async def handle(self, call: ClientCall) -> Any:
        case, sample = self.case, self.sample
        request = ModelRequest(await call.request(), self.endpoint, case.rules.ignore)
        if sample and (answer := case.recorded_answer(sample, request)):
            due = clock() + sample.delays.get(id(answer), 0)
            while clock() < due:
                await call.pause()
            return call.respond(answer)
        transfer, order = case.begin(sample, request, call.route())
        if not self.endpoint.trusted or request.wire.body is None:  # A stream cannot be sent twice.
            return await send_unpaced(call, transfer)
        pacer = case.providers.pacer(self.endpoint.host, request.model)
        try:
            if order and not await self._collect(call, order):
                transfer, order = case.begin(sample, request, None)
            response = (
                None if order else await send_paced(call, transfer, pacer, self._add_wait, self._is_wanted)
            )
            return call.respond(transfer.answer) if response is None else response
        finally:
            if (
                not transfer.ok
                and (trouble := transfer.trouble)
                and trouble.kind in ("failing", "unreachable")
            ):
                pacer.failed(trouble)

    async def _collect(self, call: ClientCall, order: Order) -> bool:
        """Wait for an answer that was ordered ahead. False if the client should fetch its own."""
        asked = clock()
        while not order.done:
            if not self._is_wanted():
                raise call.timeout_error()
            waited = order.waited
            await call.pause()
            self._add_wait(order.waited - waited)
        transfer = order.transfer
        if isinstance(transfer.failure, TimeoutError):
            raise call.timeout_error()  # A second chance would hide how often the app times out.
        if transfer.failure or transfer.too_large or transfer.answer.status in (401, 403):
            self.case.providers.reachable_ahead.setdefault(self.endpoint.host, False)
            self.case.withdraw(self.sample, transfer)
            return False
        self.case.providers.reachable_ahead[self.endpoint.host] = True
        if self.sample:
            self.sample.spare(transfer, waited=clock() - asked)
        return True

    def _add_wait(self, seconds: float) -> None:
        if self.sample:
            self.sample.waited += seconds

    def _is_wanted(self) -> bool:
        return not (self.sample and self.sample.abandoned)


def relay_for(url: str) -> Relay | None:
    """None for a request that is none of our business."""
    found = scope.current()
    if not found and asks_to_write(url):
        at_import.note_request()
    endpoint = found and endpoint_of(url, found[0].rules.model_hosts)
    return Relay(*found, endpoint) if found and endpoint else None
