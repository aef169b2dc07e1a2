"""A stand-in for Canvas on loopback, written from its documented behaviour, with faults to order.

Files live on a second server, as they do on Canvas's file store, which must never see the token.
"""

import email
import itertools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

TOKEN = "1~made-up-for-tests-Zq7x"
ASSIGNMENT = "/api/v1/courses/12/assignments/34"
PAGE = 2  # its cap on `per_page`
TEST_STUDENT = 99


class Server(ThreadingHTTPServer):
    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.requests = answer, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.route, self.query = urlsplit(self.path).path, parse_qs(urlsplit(self.path).query)
        self.server.requests.append((self.command, self.route, self.headers.get("Authorization")))
        if answer := self.server.answer(self):  # or else the connection just closes
            status, body, headers = answer
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(data)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = do_PUT = respond

    def log_message(self, *_details):
        pass


class Canvas:
    def __init__(self):
        self.site, self.store = Server(self._at_site), Server(self._at_store)
        self.url = f"{self.site.url}/courses/12/assignments/34"
        self.assignment = {
            "id": 34, "course_id": 12, "name": "Lab 1", "points_possible": 10,
            "grading_type": "points", "due_at": "2027-03-11T02:59:59Z",
            "grade_group_students_individually": False, "group_category_id": 3,
        }  # fmt: skip
        self.users, self.submissions, self.files = [], {}, {}
        self.groups = {}  # each user's, now; a submission keeps the one that last touched it
        self.faults = []  # each is (method, the end of a path, what happens), and happens once
        self.lists_continue_at = self.site.url
        self.ids, self.closing = itertools.count(500), threading.Event()
        self.enrol(TEST_STUDENT, None, "Test Student")

    def close(self):
        self.closing.set()
        for server in (self.site, self.store):
            server.shutdown()
            server.server_close()

    def enrol(self, user, sis_id, name, group=None, due=None):
        if user != TEST_STUDENT:
            self.users.append({"id": user, "name": name, "sis_user_id": sis_id})
        self.groups[user] = group
        self.submissions[user] = {
            "user_id": user, "assignment_id": 34, "submitted_at": None, "attempt": None,
            "score": None, "entered_score": None, "excused": None,
            "cached_due_date": due or self.assignment["due_at"],
            "group": {"id": group, "name": group and f"Group {group}"},
            "submission_history": [], "submission_comments": [],
        }  # fmt: skip

    def hand_in(self, user, time, data, name="work.ipynb"):
        """With no data, it is a link."""
        attachments = [self._new_file(name, data)] if data else []
        for submission in self._group_of(user):
            attempt = {"attempt": (submission["attempt"] or 0) + 1, "submitted_at": time}
            attempt |= {"attachments": attachments, "late": time > submission["cached_due_date"]}
            submission.update(attempt)
            submission["submission_history"].append(attempt)

    def grade(self, user, score):
        for submission in self._group_of(user):
            submission.update(score=score, entered_score=score)

    def _group_of(self, user):
        group = self.groups[user]
        members = [each for each in self.groups if self.groups[each] == group] if group else [user]
        for member in members:
            self.submissions[member]["group"] = {"id": group, "name": group and f"Group {group}"}
        return [self.submissions[member] for member in members]

    def _new_file(self, name, data):
        number = next(self.ids)
        url = f"{self.site.url}/files/{number}/download?verifier=v"
        self.files[number] = {"id": number, "display_name": name, "url": url}, data
        return self.files[number][0]

    def _at_site(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return (
                401,
                {"errors": [{"message": "Invalid access token."}]},
                {"WWW-Authenticate": "x"},
            )
        for fault in self.faults:
            method, ending, what = fault
            if method == request.command and request.route.endswith(ending):
                self.faults.remove(fault)
                if what == "unheard":  # it is done, but the answer never arrives
                    self._answer(request)
                    return None
                if what == "silence":
                    self.closing.wait()
                    return None
                text = b"403 Forbidden (Rate Limit Exceeded)" if what in (403, 429) else b"Sorry"
                return what, text, {"X-Rate-Limit-Remaining": 0, "Retry-After": 0}
        return self._answer(request)

    def _answer(self, request):
        route = request.route
        if route == "/api/v1/courses/12/search_users":
            return self._page(request, self.users)
        if route == "/api/v1/courses/12/groups":
            groups = sorted(set(self.groups.values()) - {None})
            return self._page(request, [{"id": each, "group_category_id": 3} for each in groups])
        if found := re.fullmatch(r"/api/v1/groups/(\d+)/users", route):
            members = [user for user in self.users if self.groups[user["id"]] == int(found[1])]
            return self._page(request, members)
        if route == ASSIGNMENT:
            return 200, self.assignment, {}
        if route == f"{ASSIGNMENT}/submissions":
            return self._page(request, [self._shown(request, s) for s in self.submissions.values()])
        if found := re.fullmatch(rf"{ASSIGNMENT}/submissions/(\d+)", route):
            if request.command == "PUT":
                self._edit(int(found[1]), parse_qs(request.body.decode()))
            return 200, self._shown(request, self.submissions[int(found[1])]), {}
        if route.endswith("/comments/files"):
            params = {"filename": parse_qs(request.body.decode())["name"][0]}
            return 200, {"upload_url": f"{self.store.url}/upload", "upload_params": params}, {}
        if found := re.fullmatch(r"/api/v1/files/(\d+)/create_success", route):
            return 200, self.files[int(found[1])][0], {}
        if found := re.fullmatch(r"/files/(\d+)/download", route):
            return 302, b"", {"Location": f"{self.store.url}/{found[1]}"}
        return 404, {"errors": [{"message": "The specified resource does not exist."}]}, {}

    def _shown(self, request, submission):
        optional = {"submission_history", "submission_comments", "group"}
        left_out = optional - set(request.query.get("include[]", []))
        return {key: value for key, value in submission.items() if key not in left_out}

    def _page(self, request, items):
        page = int(request.query.get("page", [1])[0])
        query = urlencode(request.query | {"page": page + 1}, doseq=True)
        link = f'<{self.lists_continue_at}{request.route}?{query}>; rel="next"'
        headers = {"link": link} if page * PAGE < len(items) else {}
        return 200, items[(page - 1) * PAGE : page * PAGE], headers

    def _edit(self, user, form):
        submission = self.submissions[user]
        if grade := form.get("submission[posted_grade]"):
            self.grade(user, float(grade[0]))
        if form.get("submission[excuse]") == ["true"]:
            submission["excused"] = True
        if status := form.get("submission[late_policy_status]"):
            submission["late_policy_status"] = status[0]
        if text := form.get("comment[text_comment]"):
            files = [self.files[int(each)][0] for each in form.get("comment[file_ids][]", [])]
            comment = {"id": next(self.ids), "author_id": 70, "comment": text[0]}
            submission["submission_comments"].append(comment | {"attachments": files})

    def _at_store(self, request):
        if request.command == "GET":
            return 200, self.files[int(request.route[1:])][1], {}
        heading = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
        name, file = email.message_from_bytes(heading + request.body).get_payload()
        made = self._new_file(name.get_payload(), file.get_payload(decode=True))
        return 302, b"", {"Location": f"{self.site.url}/api/v1/files/{made['id']}/create_success"}
