version: 1
session: d81ae564e89e4b12a270ba4ca35375e9
state: closed
interruptions: []
