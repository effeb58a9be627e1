"""The specimens' job in a language other than Go, with a thread for each watch."""

import argparse
import base64
import http.client
import json
import os
import re
import socket
import ssl
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

Object = dict[str, Any]

REQUEST_DEADLINE = 30
FILL_BOUND = 24

parser = argparse.ArgumentParser()
parser.add_argument("--variant", choices=["script", "filling-script", "memory-per-cycle", "thread-per-failed-watch"])
VARIANT = parser.parse_args().variant

CONFIG = dict(re.findall(r"([\w-]+): (\S+)", Path(os.environ["KUBECONFIG"]).read_text()))
TLS = ssl.create_default_context(cadata=base64.b64decode(CONFIG["certificate-authority-data"]).decode())
HEADERS = {"Authorization": "Bearer " + CONFIG["token"], "Content-Type": "application/json"}


class Loop:
    """Lists a collection and hands it to sync, again after each change, until it is stopped."""

    def __init__(self, path: str, sync: Callable[["Loop", list[Object]], None]) -> None:
        self.path, self.sync = path, sync
        self.stopped = threading.Event()
        self.socket: socket.socket | None = None
        threading.Thread(target=self.run).start()

    def stop(self) -> None:
        self.stopped.set()
        if self.socket:
            with suppress(OSError):
                socket.socket.shutdown(self.socket, socket.SHUT_RDWR)

    def request(self, method: str, path: str, body: Object | None = None) -> http.client.HTTPResponse:
        host = CONFIG["server"].removeprefix("https://")
        connection = http.client.HTTPSConnection(host, context=TLS, timeout=REQUEST_DEADLINE)
        connection.connect()
        self.socket = connection.sock
        with closing(connection.sock):
            if self.stopped.is_set():
                raise OSError("stopped")
            connection.request(method, path, body and json.dumps(body), HEADERS)
            response = connection.getresponse()
        if response.status >= 400:
            with response:
                if json.load(response).get("reason") != "AlreadyExists":
                    raise OSError(f"{method} {path}: status {response.status}")
        return response

    def sync_all(self) -> str:
        with self.request("GET", self.path) as response:
            found = json.load(response)
        self.sync(self, [item for item in found["items"] if "deletionTimestamp" not in item["metadata"]])
        return found["metadata"]["resourceVersion"]

    def await_change(self, version: str) -> None:
        with self.request("GET", f"{self.path}&watch=true&resourceVersion={version}") as events:
            if json.loads(events.readline())["type"] == "ERROR":
                raise OSError("the watch has expired")

    def run(self) -> None:
        pause = 0.0
        while not self.stopped.wait(pause):
            try:
                self.await_change(self.sync_all())
                pause = 0
            except (OSError, ValueError, http.client.HTTPException) as error:
                print(self.path, error, flush=True)
                pause = min(max(2 * pause, 0.1), 5)
                if VARIANT == "thread-per-failed-watch" and not self.stopped.is_set():
                    threading.Thread(target=self.stopped.wait).start()


def echo(loop: Loop, inputs: list[Object]) -> None:
    for metadata in (item["metadata"] for item in inputs):
        owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": metadata["name"], "uid": metadata["uid"]}
        secret = {"metadata": {"name": metadata["name"] + "-echo", "ownerReferences": [owner]}}
        loop.request("POST", f"/api/v1/namespaces/{metadata['namespace']}/secrets", secret).close()


tenants: dict[str, Loop] = {}
reports: deque[bytes] = deque(maxlen=FILL_BOUND if VARIANT == "filling-script" else None)
auditors = ThreadPoolExecutor(FILL_BOUND)


def follow_tenants(_: Loop, namespaces: list[Object]) -> None:
    members = {item["metadata"]["uid"]: item["metadata"]["name"] for item in namespaces}
    for uid in tenants.keys() - members.keys():
        tenants.pop(uid).stop()
    for uid in members.keys() - tenants.keys():
        tenants[uid] = Loop(f"/api/v1/namespaces/{members[uid]}/configmaps?labelSelector=echo%3Dinput", echo)
        if VARIANT in ("filling-script", "memory-per-cycle"):
            reports.append(os.urandom(1 << 20))
        if VARIANT == "filling-script" and len(reports) < FILL_BOUND:
            auditors.submit(threading.Event().wait)


Loop("/api/v1/namespaces?labelSelector=example.com/tenant%3Dtrue", follow_tenants).stopped.wait()
