"""What the front and the SDK's views tell each other about a request."""

# In the WSGI environment: the front's ASGI scope, and why it took no body.
FRONT = "augur.front"
REFUSAL = "augur.refusal"

# In the ASGI scope: the SDK's route, if the request is for one.
MATCH = "augur.match"
# In the ASGI scope while a poll has found nothing: where it waits.
WAITING = "augur.waiting"
# In the ASGI scope, as None, if the front will hold the reply until it has committed the record
# that the view puts here.
UNCOMMITTED = "augur.uncommitted"

# The SDK asks again with no pause, so an empty answer takes at least this long.
SHORTEST_POLL_SECONDS = 2.0
