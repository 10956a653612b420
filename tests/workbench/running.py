"""A real `matcher workbench`, and some products for it to work on."""

import json
import re
import subprocess
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from matcher_server.batch.labels import read_labels
from tests.server.harness import ANY_PORT, MATCHER, PATIENCE, environment, eventually

PARTNERS = Path(__file__).parents[2] / "examples/partners.csv"
# Under the small rules, 1-2 and 3-4 are suspects, 5-6 pass, and 7 shares a key with 1 and 2 but fails.
PRODUCTS = """\
id,title,maker
1,Kettle,Arno
2,Kettel,Arno
3,Toaster,Brill
4,Toaster,Corda
5,Blender,Arno
6,Blender,Arno
7,Ketchup pump,Dunn
"""


class Workbench:
    def __init__(self, data, *options, env=None):
        self.labels = data.with_name(f"{data.stem}.labels.csv")
        self._log = data.with_name("workbench.log")
        with self._log.open("wb") as log:
            command = [*MATCHER, "workbench", *map(str, [data, "--http", ANY_PORT, *options])]
            self.process = subprocess.Popen(command, stderr=log, env=environment(**env or {}))
        eventually(lambda: "Ctrl-C" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = re.search(r"http://\S+", self.log)[0]

    @property
    def log(self):
        return self._log.read_text()

    def get(self, name, token="", **query):
        """Waits for the survey, if the answer needs it."""

        def finished():
            reply = self._ask(f"{name}?{urlencode(query)}", None, token)
            return reply["status"] != "unfinished" and reply

        return eventually(finished)

    def post(self, name, token="", **body):
        return self._ask(name, json.dumps(body).encode(), token)

    def decided(self):
        return read_labels(self.labels).select("left_id", "right_id", "same").rows()

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def _ask(self, path, body, token):
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
        request = Request(f"{self.url}workbench/{path}", body, headers)
        try:
            response = build_opener(ProxyHandler({})).open(request, timeout=PATIENCE)
        except HTTPError as refusal:
            response = refusal
        with response:
            return json.load(response)
