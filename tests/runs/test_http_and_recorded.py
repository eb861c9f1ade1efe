import socket
import struct
import threading

import pytest
import zstandard

from support.project import cases

KEY = "sk-live/0123456789"


def echo(request):
    request.reply({"result": [{"label": request.body["say"]}]})


def http(project, server, suite=None, **keys):
    return project.setup(suite, system={"http": {"url": server.url + "/predict", "output_path": "result.0", **keys}})


def test_inputs_go_as_the_body_and_every_run_calls_afresh(project, serve):
    server = serve(echo)
    http(project, server, cases(48, 2), headers={"Authorization": "Bearer ${MODEL_KEY}"})
    plan = project.cli("plan", "--dry-run", "--json").json
    assert (plan["hosts"], plan["secrets"], server.seen) == ([server.url.removeprefix("http://")], ["MODEL_KEY"], [])
    assert "MODEL_KEY is not set" in project.cli("run").err
    assert project.cli("run", "--json", env={"MODEL_KEY": KEY}).decision["estimate"] == 0.96
    assert server.seen[0]["headers"]["Authorization"] == f"Bearer {KEY}"
    server.answer = lambda request: request.reply({"result": [{"label": "swapped"}]})
    assert project.cli("run", env={"MODEL_KEY": KEY}).code == 1


@pytest.mark.parametrize("status", [200, 422])
def test_an_echoed_secret_reaches_no_file_and_no_output(project, serve, status):
    server = serve(lambda request: request.reply({"result": [{"label": request.headers["X-Key"]}]}, status))
    http(project, server, headers={"X-Key": "${K}"})
    commands = (["plan"], ["run"], ["inspect", "--failures"], ["gate", "--json"])
    said = "".join(o.out + o.err for o in (project.cli(*command, env={"K": KEY}) for command in commands))
    files = [zstandard.decompress(data) if "objects" in name else data for name, data in project.snapshot().items()]
    assert "${K}" in said
    assert not any(b"0123456789" in data for data in [said.encode(), *files])


def stall(request):
    threading.Event().wait(3)


def reset(request):
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    request.close_connection = True


def endless(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
    for _ in range(200):
        request.wfile.write(b" " * 1_000_000)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (stall, "timeout"),
        (reset, "unreachable"),
        (endless, "bad_output"),
        (lambda request: request.reply(b"<html>"), "bad_output"),
        (lambda request: request.reply({"other": 1}), "bad_output"),
        (lambda request: request.reply(b"", 500), "http_error"),
        (lambda request: request.reply(b"", 307, {"Location": "/elsewhere"}), "http_error"),
    ],
)
def test_a_faulty_reply_costs_its_own_case(project, serve, fault, cause):
    server = serve(lambda request: (fault if request.body["n"] == 3 else echo)(request))
    outcome = http(project, server, timeout_s=2 if fault is stall else 60, retries=0).cli("run", "--json")
    assert outcome.decision["missing_causes"] == {cause: 1}
    assert len(server.seen) == 50


def test_a_busy_server_is_asked_again_and_a_refused_key_stops_the_run(project, serve):
    def busy_at_first(request):
        return request.reply(b"", 429, {"retry-after-ms": "5"}) if request.body["n"] not in asked else echo(request)

    asked = set()
    server = serve(lambda request: (busy_at_first(request), asked.add(request.body["n"])))
    assert http(project, server).cli("run", "--json").decision["cases"]["missing"] == 0
    server.answer = lambda request: request.reply(b"", 401)
    outcome = project.cli("run")
    assert outcome.code == 5
    assert "401" in outcome.err
    assert project.cli("gate").code == 5


def test_a_dead_server_ends_the_run_early(project, serve):
    server = serve(reset)
    assert http(project, server, cases(5000), retries=0).cli("run").code == 5
    assert len(server.seen) < 500


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("out.jsonl", [{"id": f"c{n}", "output": {"label": "a"}} for n in reversed(range(49))]),
        ("out.csv", "id,label\n" + "".join(f"c{n},a\n" for n in range(49))),
    ],
)
def test_recorded_outputs_are_matched_by_id(project, name, content):
    path = project.setup(system={"recorded": name}).write(name, content)
    outcome = project.cli("run", "--json")
    assert (outcome.code, outcome.decision["missing_causes"]) == (0, {"not_recorded": 1})
    assert "`c49`" in outcome.err
    path.write_text(path.read_text().replace("c1", "x1"))
    assert project.cli("gate").code == 3
