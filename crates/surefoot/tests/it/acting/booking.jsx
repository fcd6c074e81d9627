// A form made of a real component library and a real editor. It posts the app's state, never the DOM's.
import {
  Autocomplete,
  Button,
  Checkbox,
  Dialog,
  DialogActions,
  DialogContent,
  DialogTitle,
  FormControlLabel,
  MenuItem,
  Snackbar,
  Stack,
  Switch,
  TextField,
} from '@mui/material';
import { DatePicker, LocalizationProvider } from '@mui/x-date-pickers';
import { AdapterDayjs } from '@mui/x-date-pickers/AdapterDayjs';
import { Editor } from '@tiptap/core';
import StarterKit from '@tiptap/starter-kit';
import dayjs from 'dayjs';
import { useEffect, useRef, useState } from 'react';
import { createRoot } from 'react-dom/client';

const CITIES = ['Bergen', 'Berlin', 'Bern', 'Oslo', 'Seoul'];
const EXTRAS = ['Breakfast', 'Parking', 'Sauna'];
const ROOMS = ['Single', 'Double', 'Suite'];

function Notes({ onChange }) {
  const holder = useRef(null);
  useEffect(() => {
    const editor = new Editor({
      element: holder.current,
      extensions: [StarterKit],
      content: '<p>Nothing yet</p>',
      editorProps: { attributes: { 'aria-label': 'Notes' } },
      onUpdate: () => onChange(editor.getHTML()),
    });
    return () => editor.destroy();
  }, [onChange]);
  return <div ref={holder} />;
}

/** Its options come from the site, after a pause in the typing. */
function Airport({ onChange }) {
  const [typed, setTyped] = useState('');
  const [options, setOptions] = useState([]);
  useEffect(() => {
    if (!typed) return;
    const timer = setTimeout(async () => {
      await fetch(`/api/airports?ms=100&q=${typed}`);
      setOptions(['Gardermoen', 'Gatwick', 'Incheon'].filter((name) => name.startsWith(typed)));
    }, 250);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <Autocomplete
      options={options}
      onInputChange={(_, text) => setTyped(text)}
      onChange={(_, name) => onChange(name)}
      renderInput={(props) => <TextField {...props} label="Airport" />}
    />
  );
}

function Booking() {
  const [form, setForm] = useState({ guest: '', room: '', terms: false, quiet: false });
  const [notes, setNotes] = useState('');
  const [stage, setStage] = useState('editing');
  const set = (name, value) => setForm((before) => ({ ...before, [name]: value }));
  const setDay = (name) => (day) => set(name, day?.format('YYYY-MM-DD'));
  const book = async () => {
    await fetch('/api/book', { method: 'POST', body: JSON.stringify({ ...form, notes }) });
    setStage('booked');
  };
  return (
    <Stack component="main" spacing={2} sx={{ width: 420 }}>
      <h1>Book a room</h1>
      <TextField label="Guest" required value={form.guest} onChange={(event) => set('guest', event.target.value)} />
      <Autocomplete
        options={CITIES}
        onChange={(_, city) => set('city', city)}
        renderInput={(props) => <TextField {...props} label="City" />}
      />
      <Airport onChange={(name) => set('airport', name)} />
      <Autocomplete
        multiple
        options={EXTRAS}
        onChange={(_, extras) => set('extras', extras)}
        renderInput={(props) => <TextField {...props} label="Extras" />}
      />
      <TextField select label="Room" value={form.room} onChange={(event) => set('room', event.target.value)}>
        {ROOMS.map((room) => (
          <MenuItem key={room} value={room.toLowerCase()}>
            {room}
          </MenuItem>
        ))}
      </TextField>
      <DatePicker label="Arrival" onChange={setDay('arrival')} />
      <DatePicker label="Departure" referenceDate={dayjs('2027-03-01')} onChange={setDay('departure')} />
      <DatePicker label="Birthday" onChange={setDay('birthday')} />
      <Notes onChange={setNotes} />
      <FormControlLabel label="Quiet floor" control={<Switch onChange={(_, on) => set('quiet', on)} />} />
      <Button onClick={() => setStage('confirming')}>Review</Button>
      <Dialog open={stage === 'confirming'} onClose={() => setStage('editing')}>
        <DialogTitle>Confirm the booking</DialogTitle>
        <DialogContent>
          <FormControlLabel label="I accept the terms" control={<Checkbox onChange={(_, on) => set('terms', on)} />} />
        </DialogContent>
        <DialogActions>
          <Button disabled={!form.terms} onClick={book}>
            Book
          </Button>
        </DialogActions>
      </Dialog>
      <Snackbar open={stage === 'booked'} message="Your room is booked" />
    </Stack>
  );
}

createRoot(document.getElementById('root')).render(
  <LocalizationProvider dateAdapter={AdapterDayjs}>
    <Booking />
  </LocalizationProvider>,
);
