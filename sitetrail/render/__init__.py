"""--render: runs the JavaScript of each page in Chromium. `browser.Browser` is all that the rest of the program uses.

browser.py      a few tabs, retries, and a browser that is started again if it dies
rendering.py    builds one page: decides when nothing more is to come
traffic.py      the requests of one page
relay.py        makes those requests through the crawl's own client, and keeps files for the next page
tab.py          one tab, wiped between pages
devtools.py     the protocol that Chromium is driven by
chromium.py     its process
installed.py    where its program is
in_page/        JavaScript that runs in each page before the page's own; start at steps.js
"""
