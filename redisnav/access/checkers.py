"""The live checks that the settings configure."""

from redisnav.access.checker import Checker
from redisnav.config.settings import Settings


def configured_checkers(settings: Settings) -> dict[str, Checker]:
    checkers: dict[str, Checker] = {}
    if settings.confluence:
        from redisnav.access.confluence import ConfluenceChecker

        checkers["confluence"] = ConfluenceChecker(settings.confluence, settings.live_check, settings.jira)
    if settings.gateway:
        from redisnav.access.gateway import GatewayChecker

        checkers["gateway"] = GatewayChecker(settings.gateway, settings.live_check)
    return checkers
