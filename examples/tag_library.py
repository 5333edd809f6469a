"""Tag a library from one session of feedback. Pictures that arrive later are tagged too.

    python examples/tag_library.py FOLDER "a cat" pets

It shows five files at a time, and asks which of them are right.
"""

import sys

import regionseek

folder, words, tag = sys.argv[1:]

with regionseek.open("regionseek-data") as store:
    library = store.create_collection("library", exist_ok=True)
    library.add_folder(folder)
    library.wait()

    session = library.start_session(text=words, limit=5)
    while hits := session.hits:
        print(*(f"{number}. {hit.id}" for number, hit in enumerate(hits, 1)), sep="\n")
        answer = input("Which are right? Give their numbers, or 'done': ")
        if answer.strip() == "done":
            break
        right = [hit for number, hit in enumerate(hits, 1) if str(number) in answer.replace(",", " ").split()]
        session.feedback(relevant=right, irrelevant=[hit for hit in hits if hit not in right])

    session.save(tag, tag={"tags": tag})
    library.wait()
    print("Tagged:", *(image.id for image in library.list(where={"tags": tag})))
