"""Stand-ins for the clients' sessions. Each sends our hooks the payloads that its maker documents."""

import json
import os
import time


class Chat:
    """One session. Each event gives what the agent is told, and `shown` gathers what the person is."""

    def __init__(self, repo, name="a", client="claude", env=None):
        self.repo, self.name, self.client, self.env = repo, name, client, env
        self.shown = ""
        # What every payload has besides, and whether Claude's settings bring each event a second time.
        self.extra, self.is_doubled = {}, False

    def start(self, source="startup"):
        return self._fire("start", source=source)

    def send(self, text="Go on."):
        return self._fire("prompt", prompt=text)

    def stop(self, **payload):
        return self._fire("stop", **payload)

    def work(self, script):
        """In the agent's shell."""
        self.repo.run("bash", "-c", script, env={"AI_AGENT": "1"}, status=None)

    def _fire(self, event, **payload):
        told = self._call("claude", event, payload) if self.is_doubled else ""
        return told + self._call(self.client, event, payload)

    def _call(self, hooks, event, payload):
        ids = {
            "cursor": {"conversation_id": self.name, "cursor_version": "3.1.0"},
            "copilot": {"sessionId": self.name, "timestamp": 1780000000000}
            if hooks == "copilot"
            else {"session_id": self.name, "timestamp": "2026-05-28T20:26:40Z"},
        }.get(self.client, {"session_id": self.name})
        stdin = json.dumps({**ids, **self.extra, **payload})
        result = self.repo.gtd("connect", hooks, "--on", event, stdin=stdin, env=self.env)
        answer = result.json
        self.shown += f"{answer.get('systemMessage', '')}{result.err}\n"
        if self.client == "cursor" and event == "prompt":
            return ""
        keys = ("reason", "followup_message", "additionalContext", "additional_context")
        return "".join({**answer, **answer.get("hookSpecificOutput", {})}.get(key, "") for key in keys)


def built(repo):
    """What the agent's first turn holds."""
    turn = repo.git("log", "--reverse", "--grep=^gtd(agent)", "--format=%H").split()[0]
    return repo.git("show", "--format=", "--name-only", turn).split()


def falls_silent(repo, chat):
    """Its transcript ends now, and what is written next is clearly later."""
    transcript = repo.path.parent / f"{chat.name}.jsonl"
    transcript.touch()
    os.utime(transcript, (time.time() - 1.99,) * 2)
    time.sleep(0.05)
    return str(transcript)
