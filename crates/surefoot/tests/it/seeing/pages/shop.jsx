// A React application whose lines the tests of browser_inspect know.
import { createRoot } from 'react-dom/client';
import './shop.css';

function Buy() {
  return <button type="button">Buy</button>;
}

function Shop() {
  return <Buy />;
}

createRoot(document.getElementById('root')).render(<Shop />);
