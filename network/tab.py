"""A browser tab that is wiped between pages, which takes a third of the time of opening a new one."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

_WATCHER = Path(__file__).with_name("watcher.js")
_SECONDS_TO_WIPE = 3


class Tab:
    """It has a context of its own, so that what one page stores cannot change how another comes out."""

    answer: Callable[[Any], Awaitable[None]]  # handles each request of the page that is in it

    def __init__(self, context: Any, page: Any, devtools: Any) -> None:
        self._context, self.page, self._devtools = context, page, devtools

    @classmethod
    async def open(cls, browser: Any, user_agent: str) -> "Tab":
        context = await browser.new_context(user_agent=user_agent, service_workers="block", accept_downloads=False)
        await context.route("**/*", lambda route: tab.answer(route))
        await context.route_web_socket("**/*", lambda _socket: None)
        await context.add_init_script(path=_WATCHER)
        page = await context.new_page()
        tab: Tab = cls(context, page, await context.new_cdp_session(page))
        return tab

    async def wipe(self, origin: str) -> bool:
        """Whether it is fit for another page. If not, it is closed."""
        with suppress(Exception):  # a crash, or a script that will not let go
            async with asyncio.timeout(_SECONDS_TO_WIPE):
                await self.page.goto("about:blank")
                await self._devtools.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})
                await self._context.clear_cookies()
            if self._context.pages == [self.page]:
                return True
        await self.close()
        return False

    async def close(self) -> None:
        with suppress(Exception):  # the browser may be gone
            await self._context.close()
