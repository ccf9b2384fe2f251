"""What each observation adds to the case against an amount, in bits. docs/content.md says how they were set."""

ALARM = 10.0
NOTE = 6.0
WORTH_WEIGHING = 0.0  # what a case needs from its first relation and its resemblance alone

# The relation that fails
PRIOR = 1.2  # times the prior from its layout
OTHERS_BORNE_OUT = 1.5  # times the share of its other amounts
RESULT_BORNE_OUT = 1.5
CALLED_A_TOTAL = 5.0
BALANCE_OR_PRODUCT = 2.0  # these are seldom found where they were not meant
ALREADY_SUMMED = -4.0  # one of its amounts plays the same part in a relation that holds

# The printed value against the expected one
SAME_LENGTH = 4.0
OTHER_MAGNITUDE = -4.0
LOWERED = -2.0
ROUNDED = -7.0
ROUND_PAYMENT = -11.0
DIFFERENCE_PRINTED = -8.0

# What else speaks for the expected value
SECOND_RELATION = 1.3  # times the bits of a further relation that the layout suggests and that it mends
EXPECTED_ELSEWHERE = 5.5
DIVIDES_EVENLY = 1.5  # times the bits of the quantity; against the case if the price would not come out even
LONE = -3.0  # nothing but one doubtful relation does
NO_RESEMBLANCE = -3.5  # and the digits do not either
UNREAD_LINE = -16.0  # a line without an amount stands before the total, and the digits show no edit
ONLY_ELSEWHERE = -2.0

# The amount itself
SUPPORT = -1.5  # times the strength of the best relation that holds with it as printed
BORNE_OUT = -3.0
PRINTED_TWICE = -9.0
A_TERM = -1.5  # and not the result
IN_A_SENTENCE = -5.0
LARGEST = 2.0
CROWD = -2.5  # for each doubling of the page's other unexplained amounts
QUIET_PAGE = 4.5  # where there is none
