"! For abaplint only: what the class assumes of SAP's interface. Do not import it.
INTERFACE if_ex_address_update PUBLIC.
  METHODS address1_saved
    IMPORTING im_address_number TYPE ad_addrnum.
  METHODS address2_saved
    IMPORTING im_address_number TYPE ad_addrnum
              im_person_number  TYPE ad_persnum.
  METHODS address3_saved
    IMPORTING im_address_number TYPE ad_addrnum
              im_person_number  TYPE ad_persnum.
  METHODS finished.
ENDINTERFACE.
