version: 1
episodes:
  1:
    task: Reach
    outcome: kept
    start: 1798369681773607206
    end: 1798369682301631227
