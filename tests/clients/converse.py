"""Runs one real client against the scripted model, in namespaces that hold only loopback.

    unshare --net --mount python -m tests.clients.converse CLIENT PROGRAM [ARGUMENTS] < lines.json

Each client gets a dummy key, and has its telemetry and update checks switched off.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

from tests.clients.model import Model

KEY = "not-a-real-key"
PROMPT = "Look around."


def pi(url):
    provider = {"baseUrl": url, "api": "openai-completions", "apiKey": KEY, "models": [{"id": "m"}]}
    save(Path.home() / ".pi/agent/models.json", {"providers": {"mock": provider}})
    mode = ["--mode", "rpc"] if "ANSWERS" in os.environ else ["-p", PROMPT]
    return ["--model", "mock/m", *mode], {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}


def gemini(url):
    path = Path.home() / ".gemini/settings.json"
    settings = json.loads(path.read_text()) if path.exists() else {}
    settings["general"] = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}
    settings["privacy"] = {"usageStatisticsEnabled": False}
    settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
    save(path, settings)
    return ["--model", "gemini-2.5-flash", "-p", PROMPT], {
        "GEMINI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_TELEMETRY_ENABLED": "false",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }


def opencode(url):
    options = {"baseURL": url, "apiKey": KEY}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
    config = {"provider": {"mock": provider}, "enabled_providers": ["mock"], "share": "disabled"}
    off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    return ["run", "--model", "mock/m", PROMPT], {
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "npm_config_offline": "true",  # it installs its plugin library in the background
        **{f"OPENCODE_DISABLE_{name}": "1" for name in off},
    }


def codex(url):
    settings = [
        "model_provider='mock'",
        f"model_providers.mock={{name='mock', base_url='{url}', env_key='MOCK_KEY'}}",
        "check_for_update_on_startup=false",
        "analytics.enabled=false",
        "feedback.enabled=false",
        "features.plugins=false",
        "features.apps=false",
    ]
    # Codex runs the account's login shell, so this namespace gets accounts of its own.
    accounts = Path.home() / "passwd"
    shell = os.environ.get("LOGIN_SHELL", "/bin/bash")
    accounts.write_text(f"root:x:0:0::{Path.home()}:{shell}\n")
    subprocess.run(["mount", "--bind", accounts, "/etc/passwd"], check=True)
    if "PLANNING" in os.environ:
        return ["app-server", *(f"--config={s}" for s in settings)], {"MOCK_KEY": KEY}
    options = ["--model", "m", "--skip-git-repo-check"]
    return ["exec", *options, *(f"--config={s}" for s in settings), PROMPT], {"MOCK_KEY": KEY}


def claude(url):
    return ["--model", "claude-sonnet-4-5", "-p", PROMPT], {
        "ANTHROPIC_API_KEY": KEY,
        "ANTHROPIC_BASE_URL": url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def copilot(url):
    return ["--model", "m", "-p", PROMPT], {
        "COPILOT_OFFLINE": "true",  # which also switches off its telemetry
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_API_KEY": KEY,
    }


def save(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def raise_loopback():
    set_flags, up = 0x8914, 1  # SIOCSIFFLAGS and IFF_UP
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def cover_tmp(needed):
    """Clients keep sockets in /tmp whatever TMPDIR says, where a user's real ones are too."""
    inner = (Path(path).resolve() for path in needed)
    tops = {Path(*path.parts[:3]) for path in inner if path.is_relative_to("/tmp")}
    kept = {top: os.open(top, os.O_PATH) for top in tops}
    subprocess.run(["mount", "-t", "tmpfs", "none", "/tmp"], check=True)
    for top, handle in kept.items():
        top.mkdir()
        bind = ["mount", "--no-canonicalize", "--rbind", f"/proc/self/fd/{handle}", top]
        subprocess.run(bind, pass_fds=[handle], check=True)
    os.chdir(os.getcwd())


def cover_etc(extra):
    """Give this namespace an /etc with a test's own files in it, and leave the real one alone."""
    layers = f"lowerdir={extra}:/etc"
    subprocess.run(["mount", "-t", "overlay", "-o", layers, "none", "/etc"], check=True)


def attend(command, environment, answers):
    """Be the person at pi's dialogs, through its RPC mode. Gives the dialogs."""
    dialogs, pipes = [], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["timeout", "150", *command], env=environment, **pipes) as client:
        print(json.dumps({"type": "prompt", "message": PROMPT}), file=client.stdin, flush=True)
        for event in map(json.loads, client.stdout):
            if event.get("method") == "confirm":
                dialogs.append(event)
                reply = {"type": "extension_ui_response", "id": event["id"]}
                reply["confirmed"] = answers.pop(0) == "yes"
                print(json.dumps(reply), file=client.stdin, flush=True)
            elif event["type"] == "agent_end":
                client.stdin.close()
    return dialogs


def plan(command, environment):
    """Trust the hook as /hooks does, and take a turn in plan mode, through Codex's server."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["timeout", "150", *command], env=environment, **pipes) as server:
        messages = map(json.loads, server.stdout)

        def call(method, **parameters):
            request = {"id": 1, "method": method, "params": parameters}
            print(json.dumps(request), file=server.stdin, flush=True)
            return next(message for message in messages if "id" in message)["result"]

        about = {"name": "test", "version": "1"}
        call("initialize", clientInfo=about, capabilities={"experimentalApi": True})
        (hook,) = call("hooks/list", cwds=[os.getcwd()])["data"][0]["hooks"]
        trust = {hook["key"]: {"trusted_hash": hook["currentHash"]}}
        call("config/value/write", keyPath="hooks.state", value=trust, mergeStrategy="upsert")
        thread = call("thread/start", model="m")["thread"]["id"]
        mode = {"mode": "plan", "settings": {"model": "m"}}
        prompt = [{"type": "text", "text": PROMPT}]
        call("turn/start", threadId=thread, input=prompt, collaborationMode=mode)
        next(message for message in messages if message.get("method") == "turn/completed")


def main(client, program, *extra):
    for kind in ("net", "mnt"):
        if os.readlink(f"/proc/self/ns/{kind}") in os.environ["OUTER_NAMESPACES"].split():
            sys.exit("run this under `unshare --net --mount`")
    raise_loopback()
    tools = (Path.home().parent / "tools").iterdir()
    cover_tmp([Path.home(), __file__, sys.prefix, sys.base_prefix, *tools])
    if (etc := Path.home().parent / "etc").exists():
        cover_etc(etc)
    model = Model(json.load(sys.stdin))
    threading.Thread(target=model.serve_forever, daemon=True).start()
    configure = {each.__name__: each for each in (pi, gemini, opencode, codex, claude, copilot)}[
        client
    ]
    arguments, variables = configure(model.url)
    command, environment = [program, *arguments, *extra], os.environ | variables
    status, dialogs = 0, []
    if "ANSWERS" in environment:
        dialogs = attend(command, environment, environment["ANSWERS"].split())
    elif "PLANNING" in environment:
        plan(command, environment)
    else:
        streams = {"stdin": subprocess.DEVNULL, "stdout": sys.stderr}
        status = subprocess.run(command, env=environment, timeout=150, **streams).returncode
    seen = {"results": model.results, "tools": model.tools, "last": model.last}
    json.dump(seen | {"dialogs": dialogs}, sys.stdout)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
