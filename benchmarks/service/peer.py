"""glassgram's own server, with a TF-IDF pipeline deciding in place of the model."""

import pickle
import sys
from pathlib import Path

from glassgram.service import app, server

if __name__ == "__main__":
    model, pipeline = Path(sys.argv[1]), pickle.loads(Path(sys.argv[2]).read_bytes())

    def score_records(_, texts, *__, **___):
        probabilities = pipeline.predict_proba(texts.strings())
        labels, sureness = (
            pipeline.classes_[probabilities.argmax(axis=1)],
            probabilities.max(axis=1),
        )
        pairs = zip(labels.tolist(), sureness.tolist(), strict=True)
        return [
            {"prediction": c, "probability": p, "review": None, "reasons": []} for c, p in pairs
        ]

    app.score_records = score_records
    server.run(model, "127.0.0.1", 0, 1)
