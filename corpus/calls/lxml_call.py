"""Parses a document in an encoding that needs a converter, and transforms it with libxslt."""

from lxml import etree

STYLE = """<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
<output method="text"/><template match="/"><value-of select="a/@name"/></template></stylesheet>"""

source = '<?xml version="1.0" encoding="Shift_JIS"?><a name="日本"/>'.encode("shift_jis")
assert str(etree.XSLT(etree.XML(STYLE))(etree.XML(source))) == "日本"
