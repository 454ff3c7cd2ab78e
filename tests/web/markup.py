"""Reads a page as a browser without scripts receives it."""

from bs4 import BeautifulSoup


def fetch_page(server, path, status_code=200, **parameters):
    response = server.send_request(path, **parameters)
    assert response.status_code == status_code
    return BeautifulSoup(response.text, "html.parser")


def select_texts(page, selector):
    return [" ".join(element.get_text().split()) for element in page.select(selector)]
