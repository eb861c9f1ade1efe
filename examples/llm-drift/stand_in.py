"""A stand-in for a hosted model. It is no language model: it cycles through fixed answers to the example's probes.

python stand_in.py start    serve in the background, on a free port of this machine, until idle for an hour
python stand_in.py url      print its address
python stand_in.py swap     change to the other model behind the same name, or back
python stand_in.py stop
"""

import json
import subprocess
import sys
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ADDRESS_FILE = Path(__file__).with_name(".stand-in-url")

# For a word of each probe: the first model's answers, then the second's.
ANSWERS = {
    "Invoice": (
        ['{"name": "Harbor Supplies", "date": "2026-03-02"}'],
        ['```json\n{"name": "Harbor Supplies", "date": "March 2, 2026"}\n```'],
    ),
    "deploy": (
        ["We completed a rollback, and service is back to normal.", "We completed a rollback, and service is normal."],
        ["Great news! Our team did a rollback, so all is well!", "Great news! After a rollback, all is well!"],
    ),
    "charged": (["billing"], ["account"]),
    "refund": (
        ["Sorry, we cannot refund you after 30 days.", "We are sorry, but we cannot refund you after 30 days."],
        ["Of course! We will refund you in full today.", "Of course! We will refund you right away."],
    ),
    "export": (["A restart fixed the failing export.", "A restart fixed the overnight export."],) * 2,
    "パスワード": (
        ["ログイン画面のリンクから再設定できます。", "ログイン画面のリンクから再設定してください。"],
        ["サポート窓口に電話すると再設定できます。"],
    ),
}


class StandIn(BaseHTTPRequestHandler):
    model = 0
    turns = defaultdict(count)
    stopping = False

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/swap":
            StandIn.model = 1 - StandIn.model
            reply = f"The stand-in now answers as model {'AB'[StandIn.model]}, under the same name."
        elif self.path == "/stop":
            StandIn.stopping = True
            reply = "The stand-in has stopped."
        elif self.path == "/url":
            reply = f"http://127.0.0.1:{self.server.server_port}"
        else:
            prompt = json.loads(request)["messages"][-1]["content"]
            known = (answers[StandIn.model] for word, answers in ANSWERS.items() if word in prompt)
            choices = next(known, ["I am a stand-in, and have no answer to that."])
            answer = choices[next(StandIn.turns[prompt]) % len(choices)]
            reply = {
                "model": "stand-in",
                "choices": [{"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": len(prompt.split()), "completion_tokens": len(answer.split())},
            }
        data = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    daemon_threads = False
    request_queue_size = 128
    timeout = 0.1
    idle_seconds = 0

    def handle_timeout(self):
        self.idle_seconds += self.timeout

    def verify_request(self, *_):
        self.idle_seconds = 0
        return True


def serve():
    with Server(("127.0.0.1", 0), StandIn) as server:
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        while not StandIn.stopping and server.idle_seconds < 3600:
            server.handle_request()


def tell(command):
    """The running stand-in's reply, or None if there is none."""
    try:
        with build_opener(ProxyHandler({})).open(f"{ADDRESS_FILE.read_text()}/{command}", b"", timeout=5) as reply:
            return json.load(reply)
    except (OSError, ValueError):
        return None


def start():
    if not tell("url"):
        quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        server = subprocess.Popen([sys.executable, __file__, "serve"], text=True, start_new_session=True, **quiet)
        ADDRESS_FILE.write_text(server.stdout.readline().strip())
    print(f"A stand-in, not a real model, is at {ADDRESS_FILE.read_text()}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["serve"]:
            serve()
        case ["start"]:
            start()
        case ["url" | "swap" | "stop" as command]:
            print(tell(command) or sys.exit("The stand-in is not running. Start it with `python stand_in.py start`."))
            if command == "stop":
                ADDRESS_FILE.unlink()
        case _:
            sys.exit(__doc__)
