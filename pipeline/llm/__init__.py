"""The reader: a model reads the typed history and answers with changes to the memory.

`requests.next_batch` chooses what to ask, and `outcomes.take_answer` checks and stores an answer.
The back ends, `distill --next` and `distill --answer` all go through that pair.
"""
