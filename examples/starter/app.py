"""A stand-in model that routes support tickets by keyword. Replace it with yours."""

KEYWORDS = {
    "billing": ("charged", "invoice", "refund", "price", "payment"),
    "account": ("password", "log in", "email", "user"),
}


def predict(ticket):
    text = ticket["text"].lower()
    matches = [label for label, words in KEYWORDS.items() if any(word in text for word in words)]
    return {"label": matches[0] if matches else "technical"}
