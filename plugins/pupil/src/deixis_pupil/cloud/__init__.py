"""`deixis pupil-cloud`: fetches a session's recording from Pupil Cloud."""

TOKEN_VARIABLE = "PUPIL_CLOUD_TOKEN"
