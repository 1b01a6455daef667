"""Just enough of Kubernetes and GitHub for their real clients. It prints each request's method,
path and Authorization header, and agrees to whatever would change something.

    python api_server.py PORT
"""

import base64
import gzip
import io
import json
import sys
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

PASSWORD = "hunter2-in-the-cluster"
SHOP = "/api/v1/namespaces/shop"


def encoded(content):
    return base64.b64encode(content).decode()


def kubernetes_object(kind, name, labels=None, **fields):
    metadata = {"name": name, "namespace": "shop", "labels": labels or {}}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **fields}


def listing(kind, *items):
    return {"apiVersion": "v1", "kind": f"{kind}List", "metadata": {}, "items": items}


def resource(kind):
    names = {"name": f"{kind.lower()}s", "singularName": kind.lower(), "kind": kind}
    return names | {"namespaced": True, "verbs": ["get", "list", "delete"]}


def archive(name, text):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        file.writestr(name, text)
    return content.getvalue()


POD = kubernetes_object("Pod", "web", spec={"containers": [{"name": "app", "image": "shop:7"}]})
SECRET = kubernetes_object("Secret", "db", data={"password": encoded(PASSWORD.encode())})
RELEASE = {
    "name": "web",
    "namespace": "shop",
    "version": 1,
    "info": {"status": "deployed", "description": "Install complete"},
    "chart": {"metadata": {"name": "shop", "version": "1.2.3"}},
    "config": {"password": PASSWORD},
}
# Helm keeps a release in a secret, compressed and encoded once more.
STORED_RELEASE = kubernetes_object(
    "Secret",
    "sh.helm.release.v1.web.v1",
    {"owner": "helm", "name": "web", "status": "deployed", "version": "1"},
    data={"release": encoded(encoded(gzip.compress(json.dumps(RELEASE).encode())).encode())},
)
PULL_REQUESTS = {"totalCount": 1, "nodes": [{"number": 12, "title": "Mend the cart"}]}
RUN = "/repos/o/r/actions/runs/7"
FAILED = {"status": "completed", "conclusion": "failure"}
JOB = {"id": 8, "name": "test", "steps": [{"name": "pytest", "number": 1, **FAILED}], **FAILED}

ANSWERS = {
    "/version": {"major": "1", "minor": "34", "gitVersion": "v1.34.0"},
    "/readyz": b"ok",
    "/api": {"kind": "APIVersions", "versions": ["v1"]},
    "/apis": {"kind": "APIGroupList", "groups": []},
    "/api/v1": {"groupVersion": "v1", "resources": [resource("Pod"), resource("Secret")]},
    f"{SHOP}/pods": listing("Pod", POD),
    f"{SHOP}/pods/web": POD,
    f"{SHOP}/pods/web/log": b"started\nERROR out of stock\n",
    f"{SHOP}/events": listing("Event"),
    f"{SHOP}/secrets": listing("Secret", STORED_RELEASE),
    f"{SHOP}/secrets/db": SECRET,
    "/api/v1/secrets": listing("Secret", STORED_RELEASE),
    "/graphql": {"data": {"repository": {"pullRequests": PULL_REQUESTS}}},
    "/repos/o/r/issues": [{"title": "The cart is empty"}],
    "/repos/o/r/actions/workflows/1": {"id": 1, "name": "CI"},
    RUN: {
        "id": 7,
        "workflow_id": 1,
        "jobs_url": f"http://api.github.localhost{RUN}/jobs",
        **FAILED,
    },
    f"{RUN}/jobs": {"jobs": [JOB]},
    f"{RUN}/logs": archive("test/1_pytest.txt", "1 failed\n"),
}


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        print(self.command, self.path, self.headers.get("Authorization"), flush=True)
        found = ANSWERS.get(urlsplit(self.path).path)
        if isinstance(found, bytes):
            kind, body = "application/octet-stream", found
        else:
            kind, body = "application/json", json.dumps(found or {}).encode()
        self.send_response(404 if found is None else 200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
