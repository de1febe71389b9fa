"""The guard around a stand-in app, with no socket."""

import asyncio

import httpx2
import pytest
from starlette.requests import Request
from starlette.responses import Response

from shared.http.guard import Guard
from shared.http.limits import Limits
from shared.http.metrics import RequestMetrics


async def reader(scope, receive, send):
    await Response(str(len(await Request(scope, receive).body())))(scope, receive, send)


def client(token="", **limits):
    guard = Guard(reader, token, Limits(**limits), RequestMetrics())
    return httpx2.AsyncClient(transport=httpx2.ASGITransport(guard), base_url="http://127.0.0.1")


async def chunks(sent, number, size=1 << 19, then=None):
    for _ in range(number):
        sent.append(size)
        yield bytes(size)
    if then:
        await then.wait()


@pytest.mark.parametrize(
    ("token", "path", "headers", "status"),
    [
        ("", "/info", {"host": "localhost:8000"}, 200),
        ("", "/info", {"host": "[::1]:8000"}, 200),
        ("", "/info", {"host": "rebound.example"}, 403),
        ("", "/info", {"host": "["}, 403),
        ("secret", "/info", {"host": "gpu-box", "authorization": "bearer secret"}, 200),
        ("secret", "/info", {"authorization": "Bearer secre"}, 401),
        ("secret", "/info", {"authorization": b"Bearer \xff"}, 401),
        ("secret", "/metrics", {}, 401),
        ("secret", "/listings/docs/files/", {}, 401),
        ("secret", "/health", {}, 200),
    ],
)
def test_who_may_come_in(token, path, headers, status):
    assert asyncio.run(client(token).get(path, headers=headers)).status_code == status


@pytest.mark.parametrize(("headers", "read"), [({"content-length": str(50 << 20)}, 0), ({}, 3)])
def test_an_oversized_body_is_refused_before_it_is_read_whole(headers, read):
    sent = []
    answer = asyncio.run(client(body_mib=1).put("/listings/1", content=chunks(sent, 100), headers=headers))
    assert (answer.status_code, len(sent)) == (413, read)
    assert "--max-body-mib" in answer.json()["error"]["message"]


@pytest.mark.parametrize(("limits", "held"), [({"queue": 2}, 1), ({"body_mib": 1}, 2)])
def test_a_queue_full_of_requests_or_of_bytes_refuses_work_until_there_is_room(limits, held):
    async def story():
        service, go_on, sent = client(**limits), asyncio.Event(), []
        slow = [asyncio.create_task(service.put("/", content=chunks(sent, held, then=go_on))) for _ in range(2)]
        while len(sent) < 2 * held:
            await asyncio.sleep(0)
        refused, health = await service.put("/", content=b"x"), await service.get("/health")
        go_on.set()
        return [refused, health, *await asyncio.gather(*slow), await service.put("/", content=b"x")]

    answers = asyncio.run(story())
    assert [answer.status_code for answer in answers] == [429, 200, 200, 200, 200]
    assert answers[0].headers["retry-after"]


def test_a_body_that_stops_arriving_gives_up_its_place():
    stalled = chunks([], 1, then=asyncio.Event())
    assert asyncio.run(client(stall_seconds=0.01).put("/", content=stalled)).status_code == 408
