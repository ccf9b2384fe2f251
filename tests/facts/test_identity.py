from tests.facts.typed import says

ZONE = """
P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<
L898902C36UTO7408122F1204159ZE184226B<<<<<10
"""


def test_a_zone_alone_gives_the_holder_the_number_and_the_birth():
    says(ZONE, type="identity", person="ANNA MARIA ERIKSSON", number="L898902C3", birth_date="1974-08-12")


def test_a_field_whose_check_digit_fails_is_left_out():
    says(ZONE.replace("7408122", "7408132"), birth_date=None, number="L898902C3")


def test_the_printed_name_keeps_its_accents():
    printed = "Name / Surname / Nom\nMÜLLER\nVornamen / Given names / Prénoms\nJÖRG\n"
    says(printed + ZONE.replace("ERIKSSON<<ANNA<MARIA", "MUELLER<<JOERG<<<<<<"), person="JÖRG MÜLLER")


def test_a_card_without_a_zone_is_read_by_its_labels():
    says(
        """
DOCUMENTO NACIONAL DE IDENTIDAD
APELLIDOS
GARCÍA ORTEGA
NOMBRE
LUCÍA
SEXO     NACIONALIDAD     FECHA DE NACIMIENTO
F        ESP              02 06 1965
EMISIÓN          VALIDEZ
15 04 2021       15 04 2031
DNI 99999999R
""",
        type="identity",
        person="LUCÍA GARCÍA ORTEGA",
        number="99999999R",
        birth_date="1965-06-02",
        date="2021-04-15",
    )


def test_a_driving_licence_numbers_its_fields():
    says(
        """
DRIVING LICENCE
1.  OKAFOR
2.  MR JAMES ADAM
3.  11.03.1976  UNITED KINGDOM
4a. 19.01.2023   4c. DVLA
4b. 18.01.2033
5.  OKAFO703116JA9IJ
8.  4 TANNER ROW, YORK, YO1 6JB
""",
        type="identity",
        person="MR JAMES ADAM OKAFOR",
        birth_date="1976-03-11",
        date="2023-01-19",
        number="OKAFO703116JA9IJ",
        address="4 TANNER ROW, YORK, YO1 6JB",
    )
