"""A scripted model, served on loopback in the protocols of codex, gemini, opencode and aider."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CLOSING = "That is all done."


class Model(ThreadingHTTPServer):
    """`script` turns a prompt's title into deeds: ("write", path, text), ("run", line) or ("fail", status).

    `tokens` sums what it has reported. `histories` has, for each prompt, the titles in its conversation.
    """

    def __init__(self, script, project):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.project = script, project
        self.tokens = self.replies = 0
        self.histories, self.results = [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def deeds_left(self, conversation):
        """`conversation` is a list of ("user", text) and ("result", text)."""
        titles, done = [], 0
        for role, text in conversation:
            if role == "user" and (title := self.script.title_in(text)):
                titles, done = [*titles, title], 0
            done += role == "result"
        if done:
            self.results.append(conversation[-1][1])
        elif titles:
            self.histories.append(titles)
        return self.script.deeds(titles[-1])[done:] if titles else []

    def usage(self):
        """Never the same twice, and never round."""
        self.replies += 1
        sent, received = 1234 + self.replies, 17
        self.tokens += sent + received
        return sent, received


class _Failure(Exception):
    pass


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send(404, {})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = (
            self._codex
            if "/responses" in self.path
            else self._gemini
            if "v1beta" in self.path
            else self._chat
        )
        try:
            self._send(200, answer(request))
        except _Failure as failure:
            (status,) = failure.args
            self._send(
                status,
                {"error": {"code": status, "message": "The scripted model refuses.", "type": "scripted"}},
            )

    def _send(self, status, answer):
        """A list goes as a stream of events."""
        is_stream = isinstance(answer, list)
        events = (event if isinstance(event, str) else json.dumps(event) for event in answer)
        body = (
            "".join(f"data: {event}\n\n" for event in events) if is_stream else json.dumps(answer)
        ).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _next(self, conversation):
        deed = next(iter(self.server.deeds_left(conversation)), None)
        if deed and deed[0] == "fail":
            raise _Failure(deed[1])
        return deed, f"call_{self.server.replies}"

    def _codex(self, request):
        conversation = [
            ("result", str(item["output"])) if "output" in item else ("user", _text(item["content"]))
            for item in request["input"]
            if "output" in item or item.get("role") in ("user", "developer")
        ]
        deed, call = self._next(conversation)
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": CLOSING}]}
        if deed and deed[0] == "run":
            item = {
                "type": "function_call",
                "name": "exec_command",
                "arguments": json.dumps({"cmd": deed[1]}),
            }
        elif deed:
            lines = "".join(f"+{line}\n" for line in deed[2].splitlines())
            patch = f"*** Begin Patch\n*** Add File: {deed[1]}\n{lines}*** End Patch"
            item = {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
        sent, received = self.server.usage()
        usage = {"input_tokens": sent, "output_tokens": received, "total_tokens": sent + received}
        usage["input_tokens_details"] = {"cached_tokens": 100}
        return [
            {"type": "response.created", "response": {"id": call}},
            {"type": "response.output_item.done", "item": {**item, **({"call_id": call} if deed else {})}},
            {"type": "response.completed", "response": {"id": call, "usage": usage}},
        ]

    def _gemini(self, request):
        part = {"text": json.dumps({"complexity_reasoning": "Small.", "complexity_score": 10})}
        if is_stream := "stream" in self.path:
            parts = [part for turn in request["contents"] if turn["role"] == "user" for part in turn["parts"]]
            deed, _ = self._next(
                [("user", p["text"]) if "text" in p else ("result", json.dumps(p)) for p in parts]
            )
            part = {"text": CLOSING}
            if deed and deed[0] == "run":
                part = {"functionCall": {"name": "run_shell_command", "args": {"command": deed[1]}}}
            elif deed:
                part = {
                    "functionCall": {"name": "write_file", "args": {"file_path": deed[1], "content": deed[2]}}
                }
        sent, received = self.server.usage()
        usage = {
            "promptTokenCount": sent,
            "candidatesTokenCount": received,
            "totalTokenCount": sent + received,
        }
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        answer = {"candidates": [candidate], "usageMetadata": usage}
        return [answer] if is_stream else answer

    def _chat(self, request):
        roles = {"user": "user", "tool": "result"}
        conversation = [
            (roles[m["role"]], _text(m["content"])) for m in request["messages"] if m["role"] in roles
        ]
        message = {"role": "assistant", "content": CLOSING}
        if not request.get("stream"):
            message["content"] = self._blocks_for_aider(conversation)
        elif "tools" in request and (found := self._next(conversation))[0]:
            deed, call = found
            tool = {"name": "bash", "arguments": json.dumps({"command": deed[1], "description": "Run it"})}
            if deed[0] == "write":
                tool = {"name": "write", "arguments": json.dumps({"filePath": deed[1], "content": deed[2]})}
            message = {
                "role": "assistant",
                "tool_calls": [{"index": 0, "id": call, "type": "function", "function": tool}],
            }
        sent, received = self.server.usage()
        usage = {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}
        reason = "tool_calls" if "tool_calls" in message else "stop"
        choice = {
            "index": 0,
            "finish_reason": reason,
            "delta" if request.get("stream") else "message": message,
        }
        answer = {"id": "chat", "created": 1, "model": request["model"], "choices": [choice], "usage": usage}
        return [answer, "[DONE]"] if request.get("stream") else answer

    def _blocks_for_aider(self, conversation):
        """It has no tools. To delete a file, it does as our prompt says."""
        blocks = []
        for kind, subject, *text in self.server.deeds_left(conversation):
            if kind == "fail":
                raise _Failure(subject)
            if kind == "write" or re.fullmatch(r"rm \.gtd/\S+", subject):
                name = subject.removeprefix("rm ")
                path = self.server.project / name
                old, new = path.read_text() if path.exists() else "", "".join(text) or "DELETE\n"
                blocks += [f"{name}\n```\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```"] * (
                    old != new
                )
        return "\n\n".join([CLOSING, *blocks])


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
