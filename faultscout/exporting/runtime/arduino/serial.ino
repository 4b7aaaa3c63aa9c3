$banner Reads lines of numbers from the serial port, and prints events as JSON lines.
 *
 * Send at 115200 baud, with commas between the numbers. An empty cell, or nan, is a missing value.
 * Edit a copy: an export replaces this file.
 */
#include <model.h>

/* F() keeps each text out of an AVR's RAM. These are written as JSON. */
$names

static char cell[32]; /* the text since the last comma */
static uint8_t cell_length;
static int n_cells;        /* in this line so far */
static bool line_is_sound; /* no cell of it was too long, or other than a number */

$program
static void end_cell()
{
    char *end;
    double value;

    cell[cell_length] = '\0';
    value = strtod(cell, &end);
    line_is_sound &= end[strspn(end, " \t")] == '\0';
    take_cell(n_cells++, end == cell ? (model_real)NAN : (model_real)value);
    cell_length = 0;
}

static void end_line()
{
    if (!line_is_sound || !take_line()) {
        Serial.print(F("{\"error\": \"a line was skipped\", \"expected\": "));
        print_expected();
        Serial.println('}');
    }
    n_cells = 0;
    line_is_sound = true;
#ifdef SERIAL_RX_BUFFER_SIZE
    /* A full buffer has dropped letters, and what is left could pass for other numbers. */
    if (Serial.available() >= SERIAL_RX_BUFFER_SIZE - 1) {
        while (Serial.available() > 0) {
            Serial.read();
        }
        line_is_sound = false;
    }
#endif
}

void setup()
{
    Serial.begin(115200);
    while (!Serial) {
    }
    line_is_sound = true;
    start();
    Serial.print(F("{\"expected\": "));
    print_expected();
    Serial.println('}');
}

void loop()
{
    int letter = Serial.read();

    if (letter == ',') {
        end_cell();
    } else if (letter == '\n' || letter == '\r') {
        if (n_cells > 0 || cell_length > 0) {
            end_cell();
            end_line();
        }
    } else if (letter >= 0 && cell_length < sizeof cell - 1) {
        cell[cell_length++] = (char)letter;
    } else if (letter >= 0) {
        line_is_sound = false;
    }
}
