"""The API as it is mounted: every app's routes, errors as problem details, and the OpenAPI description."""

import json
from http import HTTPStatus
from importlib import import_module
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.operation import Operation
from ninja.parser import Parser
from ninja.responses import NinjaJSONEncoder

from crystalline_web import __version__
from crystalline_web.api import problems
from crystalline_web.api.base import router
from crystalline_web.errors import Invalid, NotFound, Refusal, TooLarge, Unauthenticated
from crystalline_web.mcp import wording
from crystalline_web.mcp.calls import as_refusal
from crystalline_web.mounting import mount


class _Parser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        body = json.loads(request.body)
        if wording.unstorable(body):
            raise Invalid("the body holds a NUL or half of a surrogate pair; remove it")
        return body


class _Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return f"{operation.view_func.__module__.split('.')[-2]}_{operation.view_func.__name__}"

    def get_openapi_schema(self, *args: Any, **kwargs: Any) -> Any:
        schema = super().get_openapi_schema(*args, **kwargs)
        schema["components"]["schemas"]["Problem"] = problems.SCHEMA
        content = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
        for methods in schema["paths"].values():
            for operation in methods.values():
                operation["responses"]["default"] = {"description": "A refusal", "content": content}
        return schema


def problem(refusal: Refusal) -> HttpResponse:
    response = JsonResponse(problems.problem_details(refusal), NinjaJSONEncoder, status=refusal.status)
    response["Content-Type"] = "application/problem+json"
    if refusal.status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    return response


def _refusal(error: BaseException | None) -> Refusal:
    match error:
        case ValidationError():
            return Invalid(wording.faults({**one, "loc": one["loc"][-1:]} for one in error.errors))
        case HttpError(__cause__=Refusal() | RequestDataTooBig()):
            return _refusal(error.__cause__)
        case AuthenticationError():
            return Unauthenticated("send a token as 'Authorization: Bearer cmt_…'")
        case RequestDataTooBig():
            return TooLarge("the request is too large; send less at a time")
        case HttpError() | SuspiciousOperation():
            return Invalid("the request cannot be read; send its body as JSON")
        case Http404():
            return NotFound("there is nothing at this address; /api/v1/openapi.json lists the routes")
    assert isinstance(error, Exception)
    return as_refusal(error, "an API request")


def _refuse(request: HttpRequest, error: Any) -> HttpResponse:
    return problem(_refusal(error))


@csrf_exempt
def _unknown(request: HttpRequest) -> HttpResponse:
    return _refuse(request, Http404())


api = _Api(title="Crystalline", version=__version__, urls_namespace="api", docs_url=None, parser=_Parser())
for _kind in (Exception, Http404, HttpError, ValidationError):
    api.add_exception_handler(_kind, _refuse)
import_module("crystalline_web.api.agents")
import_module("crystalline_web.api.leases")
mount("api")
api.add_router("", router)

urlpatterns = [path("", api.urls), re_path("", _unknown, name="api-unknown")]
