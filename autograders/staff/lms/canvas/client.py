"""The connection to one Canvas assignment: its address, the token, time-outs and throttling."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
from canvasapi import exceptions
from canvasapi.course import Course as CanvasCourse
from canvasapi.requester import Requester
from requests.adapters import HTTPAdapter

from autograders.staff.refusal import Refusal

TOKEN_VARIABLE = "CANVAS_TOKEN"
TRIES, FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 6, 1, 60
LOOPBACK = ("localhost", "127.0.0.1", "::1")
ADDRESS = re.compile(r"(https?://[^/@\s?#]+)/courses/(\d+)/assignments/(\d+)(?:[/?#].*)?")


class Address(NamedTuple):
    site: str
    course: int
    assignment: int

    @classmethod
    def parse(cls, url: str) -> "Address":
        if not (found := ADDRESS.fullmatch(url.strip())):
            raise Refusal(
                "--url takes the address of the assignment's page, as your browser shows it: "
                "https://SITE/courses/12/assignments/34."
            )
        site = found[1].lower()
        if site.startswith("http:") and urlsplit(site).hostname not in LOOPBACK:
            raise Refusal("Over http, anyone on the way could read the token; use https.")
        return cls(site, int(found[2]), int(found[3]))

    def __str__(self) -> str:
        return f"{self.site}/courses/{self.course}/assignments/{self.assignment}"


class CanvasAdapter(HTTPAdapter):
    """Every request and redirect passes here, and nothing else is given the token."""

    def __init__(self, site: str, token: str, timeout: float) -> None:
        super().__init__()
        self.site, self.token, self.timeout = site, token, timeout

    def send(self, request: Any, *_arguments: Any, **options: Any) -> requests.Response:
        request.headers.pop("Authorization", None)
        is_api = urlsplit(request.url).path.startswith("/api/")
        if self._is_canvas(request.url) and (is_api or request.method == "GET"):
            request.headers["Authorization"] = f"Bearer {self.token}"
        response = self._patiently(request, options | {"timeout": self.timeout})
        following = response.links.get("next", {}).get("url")
        if is_api and following and not following.startswith(f"{self.site}/api/v1/"):
            raise Refusal(
                f"{self.site} continues its list at another address, which was not followed; "
                "give --url with the site's main address."
            )
        return response

    def _patiently(self, request: Any, options: dict[str, Any]) -> requests.Response:
        """A write is repeated only if throttled, since after a time-out it may have been made."""
        can_repeat = request.method == "GET"
        for earlier_tries in range(TRIES - 1):
            wait = FIRST_WAIT_SECONDS * 2**earlier_tries
            try:
                response = super().send(request, **options)
                body = response.content
            except requests.RequestException as error:
                if (
                    not can_repeat
                    or earlier_tries > 1
                    or isinstance(error, requests.exceptions.SSLError)
                ):
                    raise
            else:
                status = response.status_code
                is_throttled = status == 429 or (status == 403 and b"Rate Limit Exceeded" in body)
                if not (is_throttled or (can_repeat and status >= 500)):
                    return response
                asked = response.headers.get("Retry-After", "")
                wait = int(asked) if asked.isdecimal() else wait
            time.sleep(min(wait, LONGEST_WAIT_SECONDS))
        return super().send(request, **options)

    def _is_canvas(self, url: str) -> bool:
        parts = urlsplit(url)
        return f"{parts.scheme}://{parts.netloc}".lower() == self.site


class Connection(Requester):
    """canvasapi has no setting for its session, and logs the end of any token that it is given."""

    def __init__(self, address: Address, timeout: float) -> None:
        super().__init__(address.site, "")
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise Refusal(
                f"Put a Canvas access token in the environment variable {TOKEN_VARIABLE}. "
                "Canvas makes one under Account > Settings > New Access Token."
            )
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, CanvasAdapter(address.site, token, timeout))
        self.address = address
        self.course = CanvasCourse(self, {"id": address.course})

    def download(self, url: str) -> bytes:
        return bytes(self.request("GET", _url=url).content)


@contextmanager
def connected(address: Address, timeout: float) -> Iterator[Connection]:
    """What goes wrong in it becomes one sentence, with no address of a file in it."""
    again = "What was done is kept; run the command again."
    try:
        yield Connection(address, timeout)
    except exceptions.InvalidAccessToken:
        raise Refusal(f"{address.site} does not accept the token in {TOKEN_VARIABLE}.") from None
    except exceptions.ResourceDoesNotExist:
        raise Refusal(f"Canvas did not find {address}, or one of its files.") from None
    except (exceptions.Unauthorized, exceptions.Forbidden) as error:
        if isinstance(error, exceptions.RateLimitExceeded) or "Rate Limit" in str(error):
            raise Refusal(f"{address.site} is still throttling this token. {again}") from None
        raise Refusal(f"The token's owner is not allowed to grade {address}.") from None
    except exceptions.CanvasException as error:
        raise Refusal(f"Canvas refused a request ({str(error)[:200]}). {again}") from None
    except requests.JSONDecodeError:
        raise Refusal(f"{address.site} does not answer as Canvas does.") from None
    except requests.RequestException as error:
        raise Refusal(f"{address.site} did not answer ({type(error).__name__}). {again}") from None
