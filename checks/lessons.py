"""Print the lessons' paths for `make`: all of them, or those of one framework."""

import sys
from pathlib import Path

from nbhelpers.system.lessons import framework_of, lessons

if __name__ == "__main__":
    wanted = (lesson for lesson in lessons() if sys.argv[1:] in ([], [framework_of(lesson)]))
    print(*(lesson.relative_to(Path.cwd()) for lesson in wanted))
