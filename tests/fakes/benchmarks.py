"""Small generated stand-ins for the benchmarks, in their released layouts."""

import json
import pickle

from PIL import Image

CHOICES = ["red", "green", "blue", "the box"]


def _picture(path, number, size_px=(100, 50)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size_px, (number * 23 % 256, number * 57 % 256, 90)).save(path)


def write_scienceqa(root, count=12):
    """Every third problem has no image, and every second a hint."""
    problems, splits = {}, {"train": [], "val": [], "test": []}
    for number in range(count):
        pid, split = str(number), ("train", "train", "val", "test")[number % 4]
        problems[pid] = {
            "question": "which is it",
            "choices": CHOICES[: 2 + number % 3],
            "answer": number % 2,
            "hint": "" if number % 2 else "on the\nleft",
            "image": "image.png" if number % 3 else None,
            "grade": f"grade{number % 12 + 1}",
            "subject": "natural science",
            "lecture": "A lecture.",
            "solution": "The answer is plain.",
            "split": split,
        }
        splits[split].append(pid)
        _picture(root / "images" / split / pid / "image.png", number)
    splits["trainval"] = splits["train"] + splits["val"]
    (root / "problems.json").write_text(json.dumps(problems))
    (root / "pid_splits.json").write_text(json.dumps(splits))
    return root


def write_aokvqa(root):
    for split, numbers in (("train", range(16)), ("val", (16, 17)), ("test", (18, 19))):
        questions = [
            {"question_id": f"q{n}", "image_id": n, "question": "which is it", "choices": CHOICES}
            | ({} if split == "test" else {"correct_choice_idx": n % 4})
            for n in numbers
        ]
        for number in numbers:
            _picture(root / f"coco/{split}2017/{number:012}.jpg", number)
        (root / f"aokvqa_v1p0_{split}.json").write_text(json.dumps(questions))
    return root


def write_refcoco(root, variant="refcoco", split_by="unc"):
    splits = ("train", "val", "testA", "testB")
    refs = [
        {
            "ann_id": 100 + n,
            "image_id": n,
            "split": split,
            "file_name": "not_the_images_name.jpg",
            "sentences": [{"sent_id": 2 * n + k, "sent": "left cup", "raw": "L!"} for k in (0, 1)],
        }
        for n, split in enumerate(splits)
    ]
    instances = {
        "images": [
            {"id": n, "file_name": f"{n}.jpg", "width": 100, "height": 50} for n in range(4)
        ],
        "annotations": [{"id": 100 + n, "bbox": [10, 20, 30, 25]} for n in range(4)],
    }
    for number in range(4):
        _picture(root / f"images/mscoco/images/train2014/{number}.jpg", number)
    (root / variant).mkdir()
    (root / variant / f"refs({split_by}).p").write_bytes(pickle.dumps(refs, protocol=0))
    (root / variant / "instances.json").write_text(json.dumps(instances))
    return root


def write_yourefit(root, labels, size_px=(1000, 1000)):
    """`labels` are rows of `name`, `split`, `sentence`, `bbox_xyxy` and, if known, keypoints."""
    for folder in ("pickle", "eye_to_fingertip"):
        (root / folder).mkdir()
    for number, row in enumerate(labels):
        _picture(root / f"images/{row['name']}.jpg", number, size_px)
        reference = {"bbox": row["bbox_xyxy"], "anno_sentence": row["sentence"], "anno_target": ""}
        (root / f"pickle/{row['name']}.p").write_bytes(pickle.dumps(reference, protocol=5))
    for split in ("train", "test"):
        names = [row["name"] for row in labels if (row["split"] == "train") == (split == "train")]
        (root / f"{split}_id.txt").write_text("\n".join(names) + "\n")
    arms = {row["name"]: [row["elbow"], row["wrist"]] for row in labels if row.get("elbow")}
    (root / "arms.json").write_text(json.dumps(arms))
    lines = [[row["name"], *row["eye"], *row["fingertip"]] for row in labels if row.get("eye")]
    header = ["name", "eye_x", "eye_y", "fingertip_x", "fingertip_y"]
    (root / "eye_to_fingertip/annotations_train.csv").write_text(
        "\n".join(",".join(map(str, line)) for line in [header, *lines])
    )
    return root
