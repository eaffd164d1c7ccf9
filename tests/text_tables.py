"""A small table as text, to vary and to read."""

import io

import numpy as np

import driftgp

X = np.round(1500 * np.sin(np.arange(40.0) ** 2), 2)
DAYS = (np.datetime64("2024-01-01") + np.arange(40)).tolist()


def read(text, *args, **options):
    return driftgp.read(io.BytesIO(text.encode()), *args, **options)


def table(row="{day},{x}", above="date,level\n", below="", end="\n"):
    return above + "".join(row.format(day=DAYS[k], k=k, x=x) + end for k, x in enumerate(X)) + below


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


def with_line(text, number, line):
    lines = text.split("\n")
    lines[number - 1] = line
    return "\n".join(lines)


FORMS = {
    "plain": table(),
    "byte order mark": "\ufeff" + table(),
    "windows": table(above="date,level\r\n", end="\r\n"),
    "old mac": table(above="date,level\r", end="\r"),
    "double spaced": table(end="\r\r\n"),
    "no last line end": table().rstrip(),
    "tabs": table("{day}\t{x}", "date\tlevel\n"),
    "bars": table("{day} | {x}", "date | level\n"),
    "aligned": table("  {day} {x:12}", "  date   level\n"),
    "commented heading": table("{day} {x:e}", "# made by hand\n# date level\n"),
    "quotes": table('"{day}","{x}"', '"date","level"\n'),
    "spaces after commas": table("{day}, {x} ,", "date, Level ,\n"),
    "text with commas": table('{day},"Köln, ""Dom""\nNord",{x}', "date,site,level\n"),
    "title": table(above="Gauge 7, river Rhine, 2024\n\ndate,level\n"),
    "details": table(above="Exported,2024-03-01\nRate,1000\n2024-03-01,12\ndate,level\n"),
    "units": table(above="date,level\n,mm\n"),
    "groups": table("{day},{x},a", "When,What,\ndate,level,site\n"),
    "total after labels": table("a,{day},{x}", "site,date,level\n", "Total,,123\n"),
    "total": table(below="Total,123\n,\n\n"),
    "code fence": "```csv\n" + table() + "```\n",
    "decimal comma": european(table("{day};{x}", "date;level\n")),
    "decimal comma and spaces": european(table("{day} {x}", "date level\n")),
    "quoted decimal comma": european(table('{day}."{x}"', "date.level\n")),
    "thousands": table('{day},"{x:,}"'),
    "european thousands": european(table("{day};{x:,}", "date;level\n")),
    "narrow spaces": table("{day};{x:_}", "date;level\n").replace("_", "\u202f"),
    "minus sign": table().replace(",-", ",−"),
    "day first": table("{day:%d.%m.%Y},{x}"),
    "month first": table("{day.month}/{day.day}/{day:%y} 6:30 PM,{x}"),
    "month names": table("{day:%d %b %Y},{x}"),
    "compact dates": table("{day:%Y%m%d},{x}"),
    "serial dates": table("453{k:02},{x}"),
    "date in parts": table("{day:%Y,%m,%d},{x}", "Year,Month,Day,level\n"),
    "index": table("{k},{day},{x}", ",date,level\n"),
    "zone": table("{day}T00:00:00.000+01:00,{x}"),
    "hour alone": table("{day}T06,{x}"),
    "spaced dates": table("{day:%d %m %Y} 00:00,{x}"),
    "unpadded time": table("{day:%d.%m.%Y} 0:0:7,{x}"),
    "end of the day": table("{day} 24:00,{x}"),
    "named zone": table("{day:%b %d %Y} 10:00:00.25 CET,{x}"),
    "quoted line break": table('{day},{x},"a\nb"', "date,level,note\n"),
    "date and time apart": table("{day} 12:00:00 {x}", "date time level\n"),
    "newest first": "date,level\n" + "\n".join(table(above="").splitlines()[::-1]),
}
