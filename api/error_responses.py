"""The one shape of an error over HTTP."""

from pydantic import BaseModel
from starlette.responses import JSONResponse

from redisnav.access.audit import request_id
from redisnav.errors import RedisnavError

_STATUS = {
    "invalid_input": 400,
    "unauthenticated": 401,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "unavailable": 503,
    "busy": 503,
}
_RETRY_AFTER_SECONDS = 1


class ErrorDetail(BaseModel):
    code: str
    message: str
    request_id: str | None = None


class ErrorReply(BaseModel):
    error: ErrorDetail

    @classmethod
    def of(cls, code: str, message: str) -> "ErrorReply":
        valid = message.encode(errors="replace").decode()
        return cls(error=ErrorDetail(code=code, message=valid, request_id=request_id.get()))


def error_response(status: int, code: str, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    retry = {"Retry-After": str(_RETRY_AFTER_SECONDS)} if status == 503 else {}
    return JSONResponse(ErrorReply.of(code, message).model_dump(), status, retry | (headers or {}))


def response_for(error: RedisnavError, headers: dict[str, str] | None = None) -> JSONResponse:
    return error_response(_STATUS.get(error.code, 500), error.code, str(error), headers)
