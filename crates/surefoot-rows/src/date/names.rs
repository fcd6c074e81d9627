//! The names of months, days and eras. Each function takes text in lower case.

use jiff::civil::{Date, date};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A line for each language, without accents. A month's other forms follow it after a slash.
const MONTHS: &[&str] = &[
    "january february march april may june july august september october november december",
    "januar/janner februar/feber marz/maerz/mrz april mai juni juli august september oktober november dezember",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart/mrt april mei juni juli augustus september oktober november december",
    "januari februari mars/marts april maj juni juli augusti september oktober november desember",
    "stycznia/styczen lutego/luty marca/marzec kwietnia/kwiecien maja czerwca/czerwiec lipca/lipiec \
     sierpnia/sierpien wrzesnia/wrzesien pazdziernika listopada grudnia/grudzien",
    "ledna/leden unora brezna/brezen dubna/duben kvetna/kveten cervna/cerven cervence/cervenec srpna/srpen zari \
     rijna/rijen listopadu prosince/prosinec",
    "tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesakuuta heinakuuta elokuuta syyskuuta lokakuuta \
     marraskuuta joulukuuta",
    "januar februar marcius aprilis majus junius julius augusztus szeptember oktober november december",
    "января/январь февраля/февраль марта апреля/апрель мая/маи июня/июнь июля/июль августа сентября/сентябрь \
     октября/октябрь ноября/ноябрь декабря/декабрь",
];
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday \
    montag dienstag mittwoch donnerstag freitag samstag sonnabend sonntag \
    lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miercoles jueves viernes sabado domingo \
    lunedi martedi mercoledi giovedi venerdi sabato domenica segunda terca quarta quinta sexta \
    maandag dinsdag woensdag donderdag vrijdag zaterdag zondag \
    mandag tisdag tirsdag onsdag torsdag fredag lordag lørdag sondag søndag \
    poniedziałek wtorek sroda czwartek piatek sobota niedziela";
/// As in "le 5 mars 2024 à 14:30" and "5 de marzo de 2024".
const FILLERS: &str = "a à alle am às at de del den der feira kl klo las le o of om ore r roku the um в года";
/// The names of each Japanese era and of Taiwan's, and its first day.
const ERAS: &[(&[&str], Date)] = &[
    (&["令和", "㋿", "令", "r"], date(2019, 5, 1)),
    (&["平成", "㍻", "平", "h"], date(1989, 1, 8)),
    (&["昭和", "㍼", "昭", "s"], date(1926, 12, 25)),
    (&["大正", "㍽", "t"], date(1912, 7, 30)),
    (&["明治", "㍾", "m"], date(1868, 10, 23)),
    (&["中華民國", "民國", "民国"], date(1912, 1, 1)),
];

/// From 1. The first three letters are enough where they tell it from the language's other months.
pub fn month(word: &str) -> Option<i8> {
    if word.chars().count() < 3 || !word.starts_with(char::is_alphabetic) {
        return None;
    }
    let word = without_accents(word);
    MONTHS.iter().find_map(|language| {
        let such = |fits: &dyn Fn(&str) -> bool| {
            let months = (1..).zip(language.split(' '));
            let mut fitting = months.filter(|(_, forms)| forms.split('/').any(fits)).map(|(number, _)| number);
            fitting.next().filter(|_| fitting.next().is_none())
        };
        such(&|form| form == word).or_else(|| such(&|form| form.starts_with(&word)))
    })
}

pub fn is_weekday(word: &str) -> bool {
    let word = without_accents(word);
    word.len() >= 2 && WEEKDAYS.split(' ').any(|day| day.starts_with(&word))
}

pub fn is_filler(word: &str) -> bool {
    FILLERS.split(' ').any(|filler| filler == word)
}

/// The first day of the era that the text starts with, and the rest of the text.
pub fn era(text: &str) -> Option<(Date, &str)> {
    ERAS.iter().find_map(|(names, first_day)| {
        let rest = names.iter().find_map(|name| text.strip_prefix(name))?.trim_start_matches([' ', '.']);
        rest.starts_with(|c: char| c.is_ascii_digit() || c == '元').then_some((*first_day, rest))
    })
}

fn without_accents(word: &str) -> String {
    word.nfd().filter(|c| !is_combining_mark(*c)).collect()
}
