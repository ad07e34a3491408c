"""A scraper for a shop: python main.py URL --scraper examples/products.py"""

from bs4 import BeautifulSoup


def scrape(url: str, soup: BeautifulSoup) -> dict[str, object]:
    """Each key becomes a column of extracted.csv."""
    price = soup.select_one(".price")
    if price is None:  # not a product's page
        return {}
    return {
        "price": float(price.get_text().strip().lstrip("$€£").replace(",", "")),
        "sizes": [option.get_text(strip=True) for option in soup.select("select[name=size] option")],
    }
