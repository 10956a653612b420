"""A real `matcher workbench`, and some products for it to work on."""

import json
import re
import subprocess
import time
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


VENDORS = """\
MANDT,LIFNR,NAME1,STRAS,PSTLZ,ORT01,TELF1,Remark
100,0000004711,Brandholm Kältetechnik GmbH,Mühlenweg 4,24103,Kiel,0431 555012,
100,0000004712,Brandholm Kaeltetechnik GmbH,Muehlenweg 4,24103,Kiel,,second account
100,0000004713,Brandholm Kältetechnik AG,Mühlenweg 4,24103,Kiel,0431 555012,
100,0000004714,Ostrander Verpackungsmaschinenbau KG,Hafenstraße 18,18057,Rostock,0381 77120,
100,0000004715,Brandholm Kältetechnik Service GmbH,Mühlenweg 4,24103,Kiel,0431 555012,
200,0000004711,Quendel Feinkost OHG,Lindenallee 9,89073,Ulm,0731 40211,
200,0000004712,Quendel Feinkost,Lindenallee 9,89073,Ulm,0731 40211,
"""


def lookalikes(count):
    """So many pairs of products that the small rules suspect: 1a and 1b, 2a and 2b, and so on."""
    rows = (f"{number}{side},{number:03} lamp,{side}\n" for number in range(1, count + 1) for side in "ab")
    return "id,title,maker\n" + "".join(rows)


class Workbench:
    def __init__(self, data, *options, env=None, address=ANY_PORT):
        self.data, self.folder = data, data.with_name(f"{data.name}.workbench")
        self.labels = data.with_name(f"{data.stem}.labels.csv")
        self._log = data.with_name(f"workbench-{time.monotonic_ns()}.log")
        with self._log.open("wb") as log:
            command = [*MATCHER, "workbench", *map(str, [data, "--http", address, *options])]
            self.process = subprocess.Popen(command, stderr=log, env=environment(**env or {}))
        eventually(lambda: "Ctrl-C" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = re.search(r"http://\S+", self.log)[0]
        self.address = self.url.split("/")[2]

    @property
    def log(self):
        return self._log.read_text()

    def get(self, name, token="", **query):
        """Waits for the work behind the answer, until that is final."""

        def finished():
            reply = self._ask(f"{name}?{urlencode(query)}", None, token)
            return reply["status"] != "unfinished" and reply.get("is_final", True) and reply

        return eventually(finished)

    def post(self, name, token="", **body):
        return self._ask(name, json.dumps(body).encode(), token)

    def decide(self, left, right, decision, **more):
        return self.post("decide", left=left, right=right, decision=decision, **more)

    def offered(self):
        """Every pair that Review has, found by skipping them all."""
        pairs = []
        while (reply := self.get("review", tab="t"))["pair"] and not reply["was_skipped"]:
            ids = {name: reply["pair"][name] for name in ("tenant", "left", "right")}
            pairs.append(frozenset([ids["left"], ids["right"]]))
            self.post("skip", **ids, skipped=True)
        return pairs

    def decided(self):
        return (
            read_labels(self.labels).select("left_id", "right_id", "same").rows()
            if self.labels.exists()
            else []
        )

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
