"""Writes small PDFs, with text at given places."""

from typing import NamedTuple

FONTS = {"text": "Helvetica", "bold": "Helvetica-Bold", "code": "Courier"}
PICTURE = "q 600 0 0 780 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
# The right password is not the empty one, which is all that a reader without it can find out.
ENCRYPTION = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >> /ID [<33> <33>]"


class Bookmark(NamedTuple):
    title: str
    page: int  # from 0
    children: tuple = ()


def column(*lines, x=72, y=700, size=10, font="text"):
    """The drawing of lines one below another. An empty one leaves a gap."""
    return "".join(
        f"BT /{font} {size} Tf {x} {y - 1.2 * size * row:.1f} Td <{line.encode('cp1252').hex()}> Tj ET\n"
        for row, line in enumerate(lines)
        if line
    )


def pdf(*pages, title="", outline=(), links=(), trailer=""):
    """Each page is its drawing. The links are on the first."""
    objects = ["catalog", "pages"]

    def add(content):
        objects.append(content)
        return f"{len(objects)} 0 R"

    def add_bookmarks(bookmarks):
        following = ""
        for bookmark in reversed(bookmarks):
            first = f"/First {add_bookmarks(bookmark.children)}" if bookmark.children else ""
            first += f" /Next {following}" if following else ""
            following = add(f"<< /Title ({bookmark.title}) /Dest [{kids[bookmark.page]} /Fit] {first} >>")
        return following

    font = "<< /Type /Font /Subtype /Type1 /BaseFont /{} /Encoding /WinAnsiEncoding >>"
    fonts = " ".join(f"/{key} {add(font.format(name))}" for key, name in FONTS.items())
    annotations = "".join(f"<< /Subtype /Link /Rect [70 695 300 712] /A << /S /URI /URI ({url}) >> >>" for url in links)
    kids = []
    for drawing in pages:
        contents = add(f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream")
        kids.append(
            add(f"<< /Type /Page /Parent 2 0 R /Contents {contents} /Annots [{'' if kids else annotations}] >>")
        )
    shared = f"/MediaBox [0 0 612 792] /Resources << /Font << {fonts} >> >>"
    objects[1] = f"<< /Type /Pages /Kids [{' '.join(kids)}] /Count {len(kids)} {shared} >>"
    outlines = f"/Outlines {add(f'<< /First {add_bookmarks(outline)} >>')}" if outline else ""
    objects[0] = f"<< /Type /Catalog /Pages 2 0 R /Lang (en-GB) {outlines} >>"
    info = add(f"<< /Title ({title}) >>")

    parts, offsets = ["%PDF-1.4\n"], [9]
    for number, content in enumerate(objects, 1):
        parts.append(f"{number} 0 obj\n{content}\nendobj\n")
        offsets.append(offsets[-1] + len(parts[-1]))
    parts.append(f"xref\n0 {len(offsets)}\n0000000000 65535 f \n")
    parts += [f"{offset:010} 00000 n \n" for offset in offsets[:-1]]
    parts.append(f"trailer\n<< /Size {len(offsets)} /Root 1 0 R /Info {info} {trailer} >>\n")
    return "".join([*parts, f"startxref\n{offsets[-1]}\n%%EOF\n"]).encode("latin-1")
