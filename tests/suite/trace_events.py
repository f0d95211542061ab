"""Parses a trace strictly, checks what a viewer relies on, and prints its events for a test to read:

    slice|TRACK|NAME|START|END|ARGUMENTS      in order of start; times in ns; a range too
    arrow|TRACK|NAME|TRACK|NAME               from one slice to another

Names are printed as JSON strings in ASCII, without their quotes.
"""
import bisect
import collections
import decimal
import json
import sys


def require(condition, *what):
    if not condition:
        sys.exit(f"bad trace: {what}")


def shown(text):
    return json.dumps(text)[1:-1]


def nanoseconds(microseconds):
    return int(microseconds * 1000)


def check_nesting(slices):
    ends = []
    for start, end, name, _ in slices:
        while ends and ends[-1] <= start:
            ends.pop()
        require(start <= end and (not ends or end <= ends[-1]), "slices cross", name, start)
        ends.append(end)


def slice_around(slices, time):
    for index in range(bisect.bisect_left(slices, (time + 1,)) - 1, -1, -1):
        if slices[index][1] >= time:
            return slices[index][2]
    return require(False, "an arrow ends in no slice", time)


def main(path):
    with open(path, encoding="utf-8", errors="strict") as file:
        events = json.load(file, parse_float=decimal.Decimal)["traceEvents"]
    names = {}
    slices, begun = collections.defaultdict(list), collections.defaultdict(list)
    arrows = collections.defaultdict(dict)
    for event in events:
        phase, track, time = event["ph"], event["tid"], nanoseconds(event.get("ts", 0))
        if phase == "X":
            arguments = "".join(f"{key}={value}," for key, value in event["args"].items())
            slices[track].append((time, time + nanoseconds(event["dur"]), event["name"], arguments))
        elif phase == "B":
            begun[track].append((time, event["name"]))
        elif phase == "E":
            start, name = begun[track].pop()
            slices[track].append((start, time, name, ""))
        elif phase in "sf":
            require(phase not in arrows[event["id"]], "an arrow repeats", event)
            arrows[event["id"]][phase] = (track, time)
        elif event["name"] == "thread_name":
            names[track] = event["args"]["name"]
    for track, on_track in slices.items():
        on_track.sort(key=lambda entry: (entry[0], -entry[1]))
        check_nesting(on_track)
        for start, end, name, arguments in on_track:
            print("slice", shown(names[track]), shown(name), start, end, arguments, sep="|")
    for arrow in arrows.values():
        require(len(arrow) == 2, "an arrow has one end", arrow)
        require(arrow["s"][1] <= arrow["f"][1], "an arrow runs backwards", arrow)
        fields = [text for track, time in (arrow["s"], arrow["f"])
                  for text in (names[track], slice_around(slices[track], time))]
        print("arrow", *map(shown, fields), sep="|")


main(sys.argv[1])
