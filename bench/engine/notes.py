"""Invented notes, each with the facts that it was written from."""

import random

Facts = dict[str, str | int | bool]

WORDS = {
    "first": "Mia, Tomasz, Priya, Kwame, Elena, Hiroshi, Fatima, Oscar, Ingrid, Mateo, Siobhan, Daniel, Amara",
    "last": "Holt, Nowak, Raman, Boateng, Petrova, Tanaka, Haddad, Lindqvist, Alvarez, Doyle, Okafor, Meyer",
    "city": "Leeds, San Antonio, Krakow, Nairobi, Porto, Osaka, Winnipeg, Adelaide, Cape Town, Tromsø, Lyon, Denver",
    "occupation": "teacher, bus driver, software engineer, nurse, electrician, baker, tax adviser, gardener",
    "insurer": "Northwind Health, Bluebell Mutual, Harbor Care, Evergreen Assurance, Meridian Plus",
    "complaint": "chest pain, a dry cough, lower back pain, dizziness, shortness of breath, a sore throat",
    "allergy": "penicillin, peanuts, latex, shellfish, pollen, ibuprofen",
    "medication": "metformin, lisinopril, atorvastatin, sertraline, omeprazole, amlodipine",
}
ROADS = ["Mill Lane", "Station Road", "Maple Avenue", "Harbour Street", "Orchard Close", "King Street"]

NOTES = {
    "patient": [
        "{name}, {age}, came in from {city} with {complaint}. No fever. Advised rest and fluids.",
        "Seen today: {name}, a {age}-year-old {occupation} living in {city}, who reports {complaint} since Monday.",
        "Patient {name} (age {age}) of {city} has had {complaint} for {days_ill} days and takes {medication}.",
        "Phone call about {complaint}. The caller is {name} from {city} and is {age} years old. Booked for Friday.",
        "Follow-up in the clinic. {name} lives in {city}, turned {age} last month, and is allergic to {allergy}.",
    ],
    "intake": [
        (
            "{name}, {age}, works as a {occupation} and lives at {street} in {city}. Phone {phone}, email {email}. "
            "Insured by {insurer} under policy {policy_number}. Presents with {complaint} for {days_ill} days. "
            "Height {height_cm} cm, weight {weight_kg} kg, pulse {pulse}. {smoking}. Allergic to {allergy}. "
            "Takes {medication} {dose_mg} mg daily. Seen by {doctor}. In an emergency call {emergency_contact}."
        ),
        (
            "{doctor} saw {name} today for {complaint}, which began {days_ill} days ago. The patient is a {age}-year-old "
            "{occupation} with an allergy to {allergy} who is on {dose_mg} mg of {medication}. {smoking}. The pulse was "
            "{pulse}, and the patient weighs {weight_kg} kg at {height_cm} cm. The home address is {street}, {city}, and "
            "we can write to {email} or ring {phone}. The emergency contact is {emergency_contact}. "
            "Bill {insurer} and quote policy number {policy_number}."
        ),
    ],
}


def invent(rng: random.Random) -> Facts:
    def pick(kind: str) -> str:
        return rng.choice(WORDS[kind].split(", "))

    first, last = pick("first"), pick("last")
    smoker = rng.random() < 0.5
    return {
        **{kind: pick(kind) for kind in WORDS},
        "name": f"{first} {last}",
        "age": rng.randint(19, 89),
        "street": f"{rng.randint(1, 240)} {rng.choice(ROADS)}",
        "phone": f"555-{rng.randint(100, 199):04}",
        "email": f"{first}.{last}@example.org".lower(),
        "policy_number": f"{rng.choice(['HX', 'PL', 'KM'])}-{rng.randint(10000, 99999)}",
        "days_ill": rng.randint(2, 21),
        "height_cm": rng.randint(150, 199),
        "weight_kg": rng.randint(48, 120),
        "pulse": rng.randint(52, 118),
        "smoker": smoker,
        "smoking": "Smokes daily" if smoker else "Does not smoke",
        "dose_mg": rng.choice([5, 10, 20, 50, 500]),
        "doctor": f"Dr. {pick('last')}",
        "emergency_contact": f"{pick('first')} {last}",
    }


def cases(function: str, count: int, seed: int) -> list[tuple[str, Facts]]:
    rng = random.Random(seed)
    return [(rng.choice(NOTES[function]).format(**facts), facts) for facts in (invent(rng) for _ in range(count))]
